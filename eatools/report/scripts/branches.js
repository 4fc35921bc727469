// Draw the dendrogram and its axis.

import { byId, setTicks, svgPath } from "./dom.js";
import { TREE_WIDTH } from "./frame.js";
import { rounded } from "./words.js";

const INK = "#444";
const NARROWEST_WEDGE = 10;

export function drawBranches({ tree, groups }, frame) {
  const paths = new Map();
  const drawn = new Set();
  const y = (row) => Math.max(-2, Math.min(frame.pixels + 2, Math.round(frame.y(row) - 0.5))) + 0.5;
  // Of a hundred thousand branches, most fall on the pixels of another.
  const isNew = (kind, x, from, to) => {
    const key = ((kind * 512 + x) * 1024 + Math.ceil(from) + 2) * 1024 + Math.ceil(to) + 2;
    return !drawn.has(key) && drawn.add(key);
  };
  const add = (node, shape) => {
    const group = groups.overlap ? -1 : groups.sole[node];
    const color = group < 0 ? INK : groups.color(group);
    paths.set(color, (paths.get(color) ?? "") + shape);
  };
  const x = (node) => Math.round(frame.x(tree.height[node]));
  const stack = [frame.clade];
  while (stack.length) {
    const node = stack.pop();
    if (tree.end[node] <= frame.start || tree.start[node] >= frame.end) continue;
    const wedge = frame.isWedge(node);
    const level = y(wedge ? (tree.start[node] + tree.end[node]) / 2 : tree.middle[node]);
    const from = node === frame.clade ? 0 : x(tree.parent[node]);
    const to = wedge ? Math.min(x(node), TREE_WIDTH - NARROWEST_WEDGE) : x(node);
    const fork = node === frame.clade ? level : y(tree.middle[tree.parent[node]]);
    if (fork !== level && isNew(0, from, fork, level)) {
      add(tree.parent[node], `M${from} ${fork}V${level}`);
    }
    if (from !== to && isNew(1, from, to, level)) add(node, `M${from} ${level}H${to}`);
    if (wedge) {
      const [top, bottom] = [y(tree.start[node] + 0.3), y(tree.end[node] - 0.3)];
      if (isNew(2, to, top, bottom)) add(node, `M${to} ${level}L${TREE_WIDTH} ${top}V${bottom}Z`);
    } else if (node >= tree.n) stack.push(tree.lower[node], tree.upper[node]);
  }
  const svg = byId("branches");
  svg.setAttribute("viewBox", `0 0 ${TREE_WIDTH} ${frame.pixels}`);
  svg.replaceChildren(...[...paths].map(([color, shapes]) => svgPath(shapes, color, color)));
  drawHeightAxis(frame);
}

function drawHeightAxis(frame) {
  const power = 10 ** Math.floor(Math.log10(frame.top / 5.5));
  const step = power * [1, 2, 5, 10].find((factor) => 5.5 * factor * power >= frame.top);
  const ticks = [];
  for (let height = 0; height <= frame.top; height += step) {
    ticks.push([rounded(height), frame.x(height) / TREE_WIDTH]);
  }
  setTicks(byId("heights"), ticks);
}
