"""Clusterings come out of a real AnnData, and results go back in."""

import numpy as np
import pandas as pd
import pytest

import eatools as ea

anndata = pytest.importorskip("anndata")
h5py = pytest.importorskip("h5py")

TYPES = np.repeat(np.arange(12), 3)


@pytest.fixture
def adata():
    obs = pd.DataFrame(
        {
            "n_genes": np.arange(36) + 500,
            "leiden_0.5": pd.Categorical((TYPES // 2).astype(str)),
            "leiden_1": pd.Categorical(TYPES.astype(str)),
            "leiden_2": (TYPES + 5) % 12,
            "pct_mito": np.linspace(0, 1, 36),
            "batch": pd.Categorical(["a", "b"] * 18),
        },
        [f"cell{i}" for i in range(36)],
    )
    return anndata.AnnData(np.ones((36, 4)), obs, layers={"counts": np.ones((36, 4))})


def test_obs_gives_what_its_table_gives(adata):
    z = ea.from_anndata(adata, columns="leiden_*")
    expected = ea.from_labels(adata.obs.filter(like="leiden"), elements="rows")
    assert ea.to_labels(z, renumber=True).equals(ea.to_labels(expected, renumber=True))
    assert z["resolution"].values.tolist() == [0.5, 1, 2]
    assert ea.to_labels(ea.from_anndata(adata, "batch")).iloc[0].tolist() == ["a", "b"] * 18
    assert ea.from_anndata(adata[:9], "leiden_1").shape == (1, 9, 3)


def test_metadata_never_becomes_a_clustering_unasked(adata):
    with pytest.raises(ValueError, match=r'columns="leiden_\*"'):
        ea.from_anndata(adata)
    with pytest.raises(ValueError, match="'pct_mito' holds fractions"):
        ea.from_anndata(adata, "*")
    for kept in (["batch"], ["batch", "n_genes"]):
        with pytest.raises(ValueError, match="columns="):
            ea.from_anndata(anndata.AnnData(obs=adata.obs[kept]))
    assert ea.from_anndata(anndata.AnnData(obs=adata.obs.filter(like="leiden"))).shape[0] == 3


def test_gaps_noise_and_subsets(adata):
    adata.obs["hdbscan"] = pd.Categorical(["-1"] * 3 + ["0"] * 33)
    with pytest.raises(ValueError, match="noise=-1"):
        ea.from_anndata(adata, "hdbscan")
    assert ea.from_anndata(adata, "hdbscan", noise=-1).sizes["block"] == 4
    subsets = [adata[:20], adata[10:]]
    with pytest.raises(ValueError, match='missing="unobserved"'):
        ea.from_anndata(subsets, "leiden_2")
    z = ea.from_anndata(subsets, "leiden_2", missing="unobserved")
    assert z["observed"].sum("sample").values.tolist() == [1] * 10 + [2] * 10 + [1] * 16
    adata.obs_names = ["same"] * 36
    with pytest.raises(ValueError, match="obs_names_make_unique"):
        ea.from_anndata(adata, "leiden_1")


def test_a_file_is_read_without_its_matrices(adata, tmp_path, cli):
    adata.write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "r+") as file:
        for name in ("X", "layers"):
            file[name].attrs["encoding-type"] = "unreadable"
    assert ea.from_anndata(path, "leiden_*").identical(ea.from_anndata(adata, "leiden_*"))
    assert "3 samples of 36 elements" in cli("stats", str(path), "--columns", "leiden_*")[2]
    assert "--columns 'leiden_*'" in cli("stats", str(path))[2]
    path.write_bytes(path.read_bytes()[:3000])
    assert "not a whole .h5ad" in cli("stats", str(path))[2]


def test_results_go_back_by_name_and_can_be_saved(adata, tmp_path):
    z = ea.from_anndata(adata[:2:-1], "leiden_*")
    labels, summary = ea.point_estimate(z), ea.summarize(z)
    adata.uns["best_colors"] = ["red"]
    assert ea.annotate(adata, labels, "best") == ["best"]
    assert ea.annotate(adata, summary)[:2] == ["eatools", "eatools_certainty"]
    assert ea.annotate(adata, pd.DataFrame({2: labels % 2}), "k") == ["k_2"]
    adata.write_h5ad(tmp_path / "out.h5ad")
    obs = anndata.read_h5ad(tmp_path / "out.h5ad").obs
    for key in ("best", "eatools"):
        assert obs[key].cat.categories.tolist() == [str(n) for n in range(1, 12)]
        assert obs[key].dropna().astype(int).to_dict() == labels.to_dict()
    assert obs["k_2"].cat.categories.tolist() == ["0", "1"]
    assert obs["eatools_certainty"].dropna().to_dict() == summary.elements["certainty"].to_dict()
    assert "best_colors" not in adata.uns
    with pytest.raises(ValueError, match="name each cell"):
        ea.annotate(adata, labels.reset_index(drop=True))
