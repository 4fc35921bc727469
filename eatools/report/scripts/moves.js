// Zoom and move the view, and walk the tree by keyboard.

import { byId } from "./dom.js";

const FEWEST_ROWS = 4;

/** Show `rows` rows, with `row` a share of the way down. */
export function show({ tree, state }, row, share, rows) {
  const count = Math.min(tree.n, Math.max(FEWEST_ROWS, Math.round(rows)));
  const start = Math.max(0, Math.min(tree.n - count, Math.round(row - share * count)));
  state.set({ start, end: start + count });
}

/** Enlarge by a factor, around the point a share of the way down. */
export function zoom(view, factor, share = 0.5) {
  const { start, end } = view.state.now;
  const rows = (factor > 1 ? Math.floor : Math.ceil)((end - start) / factor);
  show(view, start + share * (end - start), share, rows);
}

/** Fill the view with the selected clade or group. */
export function openSelection(view) {
  const { tree, groups, state } = view;
  const { clade, group } = state.now;
  if (clade < 0 && group < 0) return;
  const [first, end] = clade < 0 ? groups.span(group) : [tree.start[clade], tree.end[clade]];
  show(view, (first + end) / 2, 0.5, end - first);
}

/** Select a clade. If it is one element, mark that too. */
export function selectClade({ tree, state }, clade) {
  state.set({ clade, group: -1, query: "", found: clade < tree.n ? clade : -1 });
}

function walk(view, direction) {
  const { tree, state } = view;
  const { start, end, clade } = state.now;
  const inView = tree.skipFork(tree.around(start, end).node, tree.parent);
  const node = clade < 0 ? inView : tree[direction](clade);
  selectClade(view, node);
  if (tree.start[node] < start || tree.end[node] > end) {
    const middle = (tree.start[node] + tree.end[node]) / 2;
    show(view, middle, 0.5, Math.max(end - start, tree.size(node)));
  }
}

export function followKeys(view) {
  const { tree, state } = view;
  const page = (edge) => show(view, state.now[edge], 0.5, state.now.end - state.now.start);
  const closer = () => {
    const { start, end, found } = state.now;
    zoom(view, 2, found >= start && found < end ? (found + 0.5 - start) / (end - start) : 0.5);
  };
  const moves = {
    "+": closer,
    "=": closer,
    "-": () => zoom(view, 0.5),
    PageUp: () => page("start"),
    PageDown: () => page("end"),
    Home: () => state.set({ start: 0, end: tree.n }),
    Enter: () => openSelection(view),
    Escape: () => state.set({ clade: -1, group: -1, found: -1 }),
    ArrowLeft: () => walk(view, "above"),
    ArrowRight: () => walk(view, "below"),
    ArrowUp: () => walk(view, "previous"),
    ArrowDown: () => walk(view, "next"),
  };
  byId("panels").onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !moves[event.key]) return;
    event.preventDefault();
    moves[event.key]();
  };
  for (const button of document.querySelectorAll("[data-move]")) {
    button.onclick = moves[button.dataset.move];
  }
}
