"""Figures of trees, samples and their statistics.

Names imported as themselves are for the project's other packages, and are not public.
"""

from eatools.plot._matrix import MOST_CELLS as MOST_CELLS
from eatools.plot.alternatives import features, modes
from eatools.plot.chains import diagnostics, disagreement, trace
from eatools.plot.choices import consensus_cdf, consensus_matrices, gap
from eatools.plot.dendrograms import dendrogram
from eatools.plot.diagrams import block_count_varies as block_count_varies
from eatools.plot.diagrams import cuot, n_blocks, young
from eatools.plot.entropies import entropy_grid, entropy_sequence, information
from eatools.plot.heatmaps import heatmap
from eatools.plot.overview import Panels, summary
from eatools.plot.points import in_the_plane as in_the_plane
from eatools.plot.points import principal_components, scatter
from eatools.plot.style import check_figure_path as check_figure_path
from eatools.plot.style import class_colors, save_figure
from eatools.plot.style import count_axis as count_axis
from eatools.plot.style import fill_steps as fill_steps
from eatools.plot.style import get_axes as get_axes
from eatools.plot.style import plain as plain
from eatools.plot.sweeps import splits
from eatools.plot.theme import MISSING_COLOR as MISSING_COLOR
from eatools.plot.theme import accent_color as accent_color
from eatools.plot.theme import color_map as color_map
from eatools.plot.theme import figure_size as figure_size
from eatools.plot.theme import font_size as font_size
from eatools.plot.theme import ink as ink
from eatools.plot.theme import line_width as line_width
from eatools.plot.theme import palette_color as palette_color
from eatools.plot.uncertainty import MOST_COLORED_CLUSTERS as MOST_COLORED_CLUSTERS
from eatools.plot.uncertainty import certainty, confident_core, credible_ball

__all__ = [
    "Panels",
    "certainty",
    "class_colors",
    "confident_core",
    "consensus_cdf",
    "consensus_matrices",
    "credible_ball",
    "cuot",
    "dendrogram",
    "diagnostics",
    "disagreement",
    "entropy_grid",
    "entropy_sequence",
    "features",
    "gap",
    "heatmap",
    "information",
    "modes",
    "n_blocks",
    "principal_components",
    "save_figure",
    "scatter",
    "splits",
    "summary",
    "trace",
    "young",
]
