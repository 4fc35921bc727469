"""Draw the figures of the README and the manual: ``python docs/images/make.py``."""

from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import eatools as ea


def save(plot, name, dpi=100):
    path = Path(__file__).with_name(f"{name}.png")
    ea.plot.save_figure(plot, path, dpi=dpi)
    # A palette makes the file a third of the size.
    image = Image.open(path).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


def iris_figures():
    iris = ea.datasets.iris()
    z = ea.sample_mixture(iris.drop(columns="class"), seed=0)
    tree = ea.agglomerate(z)
    save(ea.plot.summary(z, tree, data=iris, labels="class"), "iris", dpi=120)
    labels = [iris["class"], ea.cut(tree, 3), iris["petal_length"]]
    save(ea.plot.heatmap(z, tree, labels=labels), "heatmap")


def southern_women_figure():
    women = ea.bootstrap(ea.datasets.southern_women(), replicates=100, seed=0)
    save(ea.plot.dendrogram(women, k=2), "dendrogram")


def seven_element_figures():
    seven = ea.datasets.seven_elements()
    figure, axes = plt.subplots(1, 3, figsize=(10.5, 3), layout="constrained")
    ea.plot.young(seven, 0, ax=axes[0])
    ea.plot.young(seven, ax=axes[1])
    ea.plot.cuot(seven, ax=axes[2])
    save(figure, "sizes")

    figure, axes = plt.subplots(1, 2, figsize=(10.5, 4), width_ratios=(2, 3), layout="constrained")
    orders = {"as given": None, "greedy": ea.entropy_order(seven, 1)}
    ea.plot.entropy_sequence(seven, orders, ax=axes[0])
    ea.plot.entropy_grid(seven, 0, ax=axes[1])
    save(figure, "entropies")


if __name__ == "__main__":
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    iris_figures()
    southern_women_figure()
    seven_element_figures()
