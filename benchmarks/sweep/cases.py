"""What the sweep times. Each call is run as written, on the inputs it names (see inputs.py).

A group gives the usual size, what that size counts, and the calls under the growth their job
needs. The sweep also runs every group at ten times the size.
"""

from typing import NamedTuple


class Group(NamedTuple):
    size: int
    unit: str
    calls: dict[str, str]  # growth -> calls, one a line


# How many times longer ten times the size may take.
GROWTH = {"none": 1, "linear": 10, "square": 100, "cube": 1000}

NOT_TIMED = {
    "ea.TooLargeError": "an exception",
    "plot.Panels": "the record that plot.summary returns",
    "experiments.Experiment": "the record that experiments return; its methods are timed",
    "embedding.Separation": "the record that embedding.separation returns",
    "networks.NetworkPosterior": "made by networks.fit; its methods are timed",
    "networks.Simulation": "the record that networks.simulate returns",
}

SAMPLE_ARRAYS = """
    ea.from_labels(draws)
    ea.from_labels(text_draws)
    ea.from_posterior(posterior)
    ea.from_blocks(block_lists)
    ea.from_long(long_table, sample="sample")
    ea.from_membership(membership)
    ea.from_values(data)
    ea.from_labels(subsampled_draws, missing="unobserved")
    ea.from_anndata(adata)
    ea.annotate(adata.copy(), labels)
    ea.concat([z, z])
    ea.concat([features, features])
    ea.to_labels(z, renumber=True)
    ea.project(z, subset)
    ea.project(features, subset)
"""
FILES = """
    ea.read_labels(labels_file)
    ea.read_labels(text_labels_file)
    ea.read_blocks(blocks_file)
    ea.read_membership(membership_file)
    ea.read_igo(igo_file)
    ea.read_table(wide_file)
    ea.write_table(wide, "out.csv")
    ea.write_table(data, "out.xlsx")
    ea.read_table(workbook_file)
    ea.save(z, "out.nc")
    ea.save(features, "out.nc")
    ea.load(netcdf_file)
"""
STATISTICS = """
    ea.describe(weighted)
    ea.describe(features)
    ea.n_blocks(z)
    ea.block_sizes(weighted)
    ea.size_distribution(z)
    ea.cumulative_statistic(features)
    ea.entropy(z)
    z.ea.entropy()
    ea.entropy(features, subset)
    ea.subset_occurrence(weighted, subset)
    ea.per_element_information(z)
    ea.block_information(n)
    ea.entropy_sequence(weighted, order)
    ea.entropy_sequence(features)
    ea.cuot(z, order, max_k=50)
    ea.sample_crp(n, 400, alpha=3, seed=1)
    ea.sample_ibp(n, 400, seed=1)
    ea.crp_cuot(n, max_k=50)
"""
ESTIMATES = """
    ea.expected_loss(weighted, labels)
    ea.point_estimate(z)
    ea.point_estimate(weighted, "binder")
    ea.certainty(z, labels)
    ea.assign(z, subset, labels)
    ea.credible_ball(z, labels)
    ea.confident_core(z)
    ea.diagnose(z, labels)
    ea.prune(z, tree)
    ea.point_estimate(subsampled)
    ea.certainty(subsampled, labels)
    ea.point_estimate(features)
    ea.certainty(features)
    ea.modes(z)
    ea.by_setting(swept)
"""
TREES = """
    ea.from_linkage(linkage, names)
    ea.to_linkage(linked)
    ea.to_frame(linked)
    ea.cut(linked, 12)
    ea.collapse(linked, 40, labels=labels)
    ea.leaves(linked)
    ea.subtree(linked, subset)
    ea.to_newick(linked, nhx=True)
    ea.write_tree(linked, "out.nex")
    ea.write_tree(linked, "out.graphml")
    ea.read_tree(graphml_file)
    ea.write_itol(linked, "itol", labels, overwrite=True)
    ea.collapse(ladder, max_size=5)
    saved(plot.dendrogram(ladder))
    saved(plot.dendrogram(linked, max_leaves=30))
"""
MORE_SAMPLES = """
    ea.from_labels(text_draws)
    ea.read_labels(labels_file)
    ea.describe(weighted)
    ea.cuot(weighted)
    ea.pairwise_entropy(z)
    ea.agglomerate(z)
    ea.agglomerate(weighted)
    ea.point_estimate(z)
    ea.confident_core(z)
    ea.diagnose(z, labels)
    saved(plot.credible_ball(ball))
    saved(plot.trace(checks))
"""
MORE_CLUSTERS = """
    ea.agglomerate(z)
    ea.pairwise_occurrence(z)
    ea.point_estimate(z)
    ea.certainty(z, labels)
    saved(plot.certainty(certainty))
    saved(plot.heatmap(z, tree, labels=labels))
    saved(plot.scatter(data, labels))
    embedding.separation(layout, labels)
    saved(embedding.plot.silhouette(separation))
    fris.StolpClassifier().fit(data, labels)
"""
PLOTS = """
    saved(plot.dendrogram(tree, labels=labels))
    plot.save_figure(plot.dendrogram(tree, k=8), "out.pdf")
    saved(plot.n_blocks(weighted))
    saved(z.ea.plot.n_blocks())
    saved(plot.young(z))
    saved(plot.information(z))
    saved(plot.entropy_sequence(z))
    saved(plot.scatter(data, labels))
    plot.principal_components(wide)
    plot.class_colors(labels)
    saved(plot.certainty(certainty))
    saved(plot.credible_ball(ball))
    saved(plot.confident_core(core))
    saved(plot.diagnostics(checks))
    saved(plot.disagreement(checks))
    saved(plot.trace(checks))
    saved(plot.modes(modes))
    saved(plot.features(features))
    saved(plot.splits(by_setting))
"""
PAIRS = """
    ea.agglomerate(z)
    ea.agglomerate(z, "average")
    ea.agglomerate(z, "paper")
    ea.agglomerate(subsampled)
    ea.agglomerate(weighted)
    ea.agglomerate(features)
    ea.bootstrap(z, tree, replicates=3)
    ea.entropy_order(z)
    ea.cuot(z)
    ea.pairwise_occurrence(z)
    ea.pairwise_occurrence(features)
    ea.pairwise_entropy(weighted)
    ea.summarize(z)
    ea.explore(z, tree).to_html()
    summary.write("report", overwrite=True)
    saved(plot.cuot(z))
    saved(plot.heatmap(z, tree, labels=labels))
    saved(plot.summary(z, tree, labels=labels, data=data))
    experiments.igo(igo_file, min_blocks=1)
"""
TABLES = """
    ea.sample_mixture(data, 100, burn_in=50, seed=1, progress=False)
    ea.predict(mixture, data, data, labels)
    experiments.galactose(galactose_file, samples=100, burn_in=50, progress=False)
    embedding.f_scores(wide, labels)
    embedding.screen(wide, labels)
    embedding.fill_missing(gappy, "median")
    embedding.mardia(data)
    saved(embedding.plot.scatter(layout, labels))
    saved(embedding.plot.silhouette(separation))
    saved(embedding.plot.summary(separation))
    fris.similarity(wide, wide.iloc[0], wide.iloc[1])
    saved(fris.plot.prototypes(stolp, data))
    saved(fris.plot.censoring(censor))
"""
DISTANCES = """
    ea.sample_subsets(wide, 4, runs=20)
    ea.consensus(wide, 4, runs=20, references=5)
    saved(plot.consensus_matrices(consensus))
    saved(plot.consensus_cdf(consensus))
    saved(plot.gap(consensus))
    embedding.dissimilarity(wide)
    embedding.dissimilarity(wide, "manhattan")
    embedding.dissimilarity(wide, "addm")
    embedding.concentration(wide)
    embedding.tsne(wide)
    embedding.separation(layout, labels)
    fris.compactness(data, labels)
    fris.StolpClassifier().fit(data, labels)
    stolp.assign(data)
    fris.Censor().fit(data, labels)
"""
SCREENING = """
    embedding.permutation_test(expression, tissues, permutations=9)
    embedding.compare(expression, tissues, [0.1, 1], "madd", permutations=3)
    fris.GradSelector(5).fit(expression, tissues)
"""
NETWORKS = """
    networks.simulate(n)
    networks.read_series(series_file)
    networks.read_edges(edges_file)
    networks.write_network(truth, "out.graphml")
    networks.edge_list(truth)
    saved(networks.plot.out_degrees(truth))
"""
EDGES = """
    networks.parent_scores(series, "gene 3")
    networks.select_edges(probabilities)
    fitted.network()
    networks.evaluate(probabilities, truth)
    networks.precision_recall(probabilities, truth)
    saved(networks.plot.precision_recall(probabilities, truth))
    saved(networks.plot.network(truth))
"""
PARENT_PAIRS = """
    networks.fit(series)
    networks.edge_probabilities(series, hubs=False)
    networks.infer(series, method="exact")
    networks.sample_networks(series)
    fitted.draws()
"""
FIXED = """
    datasets.iris()
    datasets.khan()
    datasets.penguins()
    datasets.three_clusters()
    datasets.seven_elements()
    datasets.southern_women()
    experiments.synthetic()
    experiments.iris()
    experiment.table()
    experiment.save(".")
    ea.entropy_grid(20)
    saved(plot.entropy_grid(7))
    embedding.ranking(grid)
    saved(embedding.plot.maps(grid))
    saved(embedding.plot.silhouettes(grid))
    saved(fris.plot.selection(selector))
"""

FUNCTIONS = [
    Group(1000, "elements", {"linear": SAMPLE_ARRAYS + FILES + STATISTICS}),
    Group(500, "elements", {"linear": ESTIMATES + PLOTS, "square": PAIRS}),
    Group(1000, "samples", {"linear": MORE_SAMPLES}),
    Group(8, "clusters", {"linear": MORE_CLUSTERS}),
    Group(5000, "leaves", {"linear": TREES}),
    Group(200, "rows", {"linear": TABLES, "square": DISTANCES}),
    Group(100, "rows", {"cube": 'embedding.dissimilarity(wide, "madd")'}),
    Group(1000, "features", {"linear": SCREENING}),
    Group(30, "genes", {"linear": NETWORKS, "square": EDGES, "cube": PARENT_PAIRS}),
    Group(100, "", {"none": FIXED}),
]

COMMANDS = [
    Group(100, "", {"none": "--version \n --help \n demo"}),
    Group(
        500,
        "elements",
        {
            "linear": "stats {labels_file}",
            "square": """
                tree {labels_file} -o out.nwk
                tree {labels_file} -o out.graphml --plot out.png
                summarize {labels_file} -o results --overwrite
            """,
        },
    ),
    Group(
        200,
        "rows",
        {
            "linear": """
                sample {data_file} --drop class --samples 200 -o draws.csv
                predict {mixture_file} {data_file} {data_file} -o out.csv
            """,
            "square": """
                consensus {wide_file} --max-clusters 4 --runs 20 -o subtypes --overwrite
                embed {data_file} --labels class -o out.csv
                prototypes {data_file} --censor
            """,
        },
    ),
    Group(30, "genes", {"cube": "network {series_file} -o out.csv"}),
]
