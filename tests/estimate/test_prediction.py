"""Predictions for new rows. Their exactness is tested beside the sampler's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import eatools as ea

BIRDS = ea.datasets.penguins(full=True).dropna().drop(columns=["sex", "year"])
HELD = BIRDS.sample(100, random_state=0)
DATA, NEW = BIRDS.drop(index=HELD.index, columns="class"), HELD.drop(columns="class")
SPECIES = BIRDS["class"]


@pytest.fixture(scope="module")
def z():
    return ea.sample_mixture(DATA, 40, burn_in=100, seed=0)


@pytest.fixture(scope="module")
def expected(z):
    return ea.predict(z, DATA, NEW, SPECIES)


@pytest.mark.parametrize("dropped", [[], ["island"]])
def test_held_out_penguins_get_their_species(dropped):
    z = ea.sample_mixture(DATA.drop(columns=dropped), 200, seed=0)
    table = z.ea.predict(DATA, NEW)
    assert list(table.columns) == [*np.unique(ea.point_estimate(z)), "new"]
    assert table.index.equals(NEW.index)
    np.testing.assert_allclose(table.sum(axis=1), 1)
    assert adjusted_rand_score(HELD["class"], table.idxmax(axis=1).astype(str)) > 0.85


@pytest.mark.parametrize("column", ["body_mass_g", "flipper_length_mm"])
@pytest.mark.parametrize("factor", [0, 4, 1e200])
def test_a_row_unlike_any_is_new(z, column, factor):
    odd = NEW[:1].assign(**{column: NEW[column] * factor})
    assert ea.predict(z, DATA, odd, SPECIES)["new"].item() > 0.8


def test_rounded_rows_are_predicted_as_surely_as_bayes_would():
    rng = np.random.default_rng(0)
    truth, rates = np.arange(900) % 2, np.array([[1.0, 6, 1], [6, 1, 6]])
    counts = rng.poisson(rates[truth])
    z = ea.sample_mixture(np.log1p(counts[:300]), 100, seed=0)
    table = ea.predict(z, np.log1p(counts[:300]), np.log1p(counts[300:]), truth[:300])
    odds = counts[300:] @ np.log(rates[1] / rates[0]) - (rates[1] - rates[0]).sum()
    assert np.abs(table[1] - 1 / (1 + np.exp(-odds))).mean() < 0.03


def test_saving_loses_nothing(z, expected, tmp_path):
    ea.save(z, tmp_path / "draws.nc")
    pd.testing.assert_frame_equal(
        ea.load(tmp_path / "draws.nc").ea.predict(DATA, NEW, SPECIES), expected
    )


def test_rows_and_columns_go_by_name(z, expected):
    again = ea.predict(
        z.isel(element=slice(None, None, -1)), BIRDS[::-1], HELD.iloc[::-1, ::-1], SPECIES
    )
    pd.testing.assert_frame_equal(again.loc[NEW.index], expected)


def test_one_row_gets_what_it_gets_among_others(z, expected):
    for row in (NEW[3:4], NEW.iloc[3], list(NEW.iloc[3]), NEW.to_numpy()[3:4]):
        np.testing.assert_allclose(ea.predict(z, DATA, row, SPECIES).iloc[0], expected.iloc[3])


def test_weights_select_draws(z):
    weighted = z.assign_coords(weight=(z["chain"] == 1) * 2.0)
    pd.testing.assert_frame_equal(
        ea.predict(weighted, DATA, NEW, SPECIES),
        ea.predict(z.isel(sample=z["chain"] == 1), DATA, NEW, SPECIES),
    )


@pytest.mark.parametrize(
    "options",
    [{"components": 2}, {"model": "known-variance"}, {"alpha_prior": (1, 1)}, {"variance": 0.2}],
    ids=str,
)
def test_other_models_predict_too(options):
    points = ea.datasets.three_clusters()
    data = points[["x", "y"]].eval("total = x + y").to_numpy()
    z = ea.sample_mixture(data, 40, seed=0, **options)
    table = ea.predict(z, data, data + 0.01 * np.array([1, 1, 2]), points["class"].to_numpy())
    assert list(table.idxmax(axis=1)) == list(points["class"])


@pytest.mark.parametrize(
    ("data", "new", "message"),
    [
        (DATA, NEW.drop(columns="island"), "new lacks the columns 'island'"),
        (DATA, NEW.assign(wing=1), "new has columns that data lacks: 'wing'"),
        (DATA, NEW.to_numpy()[:, :3], "new has 3 columns, but the mixture was fitted to 5"),
        (DATA, NEW.assign(island="Anvers"), "unseen category 'Anvers'.*'island'.*'Dream'"),
        (DATA, NEW.assign(body_mass_g="heavy"), "new has text in 'body_mass_g'"),
        (DATA, NEW.assign(body_mass_g=np.nan), "new has a missing.*'body_mass_g'"),
        (DATA, NEW[:0], "new is empty"),
        (DATA.drop(columns="island"), NEW, "data lacks the columns 'island'"),
        (DATA[1:], NEW, "data lacks the rows"),
        (DATA.eval("body_mass_g = body_mass_g / 1000"), NEW, "data differs in 'body_mass_g'"),
        (DATA.set_axis(DATA.index[::-1]), NEW, "data differs"),
    ],
)
def test_mismatches_are_named(z, data, new, message):
    with pytest.raises(ValueError, match=message):
        ea.predict(z, data, new)


def test_draws_without_their_model_are_refused(z):
    with pytest.raises(ValueError, match="carry no model"):
        ea.predict(ea.from_labels(ea.to_labels(z)), DATA, NEW)
    with pytest.raises(ValueError, match="draws of all its rows"):
        ea.predict(z.isel(element=slice(100)), DATA, NEW)
