// Say what an element, a clade or a pair is.

import { counted, rounded, shortened } from "./words.js";

export function aboutRow({ nameAt, groups }, row) {
  return shortened(nameAt(row)) + (groups.noun ? `, in ${groups.of(row)}` : "");
}

export function aboutClade(view, node) {
  const { tree, groups } = view;
  if (node < tree.n) return aboutRow(view, node);
  const facts = [`a clade of ${counted(tree.size(node), "element")}`];
  if (groups.sole[node] >= 0) facts.push(`all in ${groups.name(groups.sole[node])}`);
  facts.push(`height ${rounded(tree.height[node])}`);
  if (tree.support[node] >= 0) facts.push(`in ${inPercent(tree.support[node])} of resampled trees`);
  return facts.join(", ");
}

export function aboutPair(view, a, b) {
  const value = view.pairsOf(a)(b);
  let together = `${rounded(value)} shared blocks on average`;
  if (view.about.isProbability) together = `together in ${inPercent(value)} of the samples`;
  if (Number.isNaN(value)) together = "never observed together";
  return [aboutRow(view, a), aboutRow(view, b), together].join("\n");
}

export const inPercent = (share) => `${Number((100 * share).toFixed(1))}%`;
