// Put the interactive view together.

import { drawBranches } from "./branches.js";
import { byId } from "./dom.js";
import { followSearch } from "./finder.js";
import { Frame, panelHeight } from "./frame.js";
import { Groups } from "./groups.js";
import { Heatmap } from "./heatmap.js";
import { drawNames, drawStrip, laneCount } from "./margin.js";
import { followKeys } from "./moves.js";
import { unpacked, unpackedBytes } from "./packed.js";
import { pairReader } from "./pairs.js";
import { followPointer } from "./pointer.js";
import { offerFiles } from "./saving.js";
import { followSelection } from "./selection.js";
import { State } from "./state.js";
import { Tree } from "./tree.js";
import { whole } from "./words.js";

export async function startView(box, table) {
  const [about, pairs, lists] = await Promise.all([
    unpacked(box, "about"),
    unpacked(box, "pairs"),
    unpackedBytes(box, "lists"),
  ]);
  const tree = new Tree(about);
  const view = {
    about,
    table,
    tree,
    groups: new Groups(about, tree),
    pairsOf: pairReader(pairs, lists, tree.n),
    state: new State(tree.n),
    nameAt: (row) => table.columns[0].cells[tree.elementAt[row]],
  };
  view.heatmap = new Heatmap(view, new Frame(tree, { start: 0, end: tree.n }));
  const { style } = byId("panels");
  style.setProperty("--height", `${panelHeight(tree.n)}px`);
  style.setProperty("--strip", `${Math.max(12, Math.min(60, 6 * laneCount(view.groups)))}px`);
  byId("axis-name").textContent = about.axis;
  // The search comes first, because the table and the drawing use what it finds.
  for (const follow of [followSearch, followSelection, keepDrawn, followKeys, followPointer]) {
    follow(view);
  }
  offerFiles(view);
}

function keepDrawn(view) {
  const { tree, groups, state } = view;
  state.watch(["start", "end"], (now) => {
    view.frame = new Frame(tree, now);
    drawBranches(view, view.frame);
    drawStrip(view, view.frame);
    view.heatmap.draw(view.frame);
    byId("rows").textContent =
      `Rows ${whole(now.start + 1)} to ${whole(now.end)} of ${whole(tree.n)}`;
  });
  state.watch(["start", "end", "found"], ({ found }) => {
    drawNames(view, view.frame, found, view.companions);
    view.frame.place(document.querySelector(".band.found"), found, found + 1);
  });
  state.watch(["start", "end", "clade", "group"], ({ clade, group }) => {
    const rows = clade >= 0 ? [tree.start[clade], tree.end[clade]] : groups.unbrokenRun(group);
    for (const band of document.querySelectorAll(".chosen")) view.frame.place(band, ...rows);
  });
}
