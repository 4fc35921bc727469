// Follow the mouse or a finger over the tree and the heatmap.

import { aboutClade, aboutPair, aboutRow } from "./descriptions.js";
import { byId } from "./dom.js";
import { TREE_WIDTH } from "./frame.js";
import { openSelection, selectClade, show, zoom } from "./moves.js";
import { counted } from "./words.js";

/** Return how far across and down a node the pointer is, from 0 to 1. */
function within(node, event) {
  const box = node.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

/** Say what is under the pointer: its `text`, its `clade` if any, and what a `click` does. */
function onTheTree(view, event) {
  const { frame, groups, state } = view;
  const [across, down] = within(byId("branches"), event);
  const row = frame.rowAt(down);
  if (across <= 1) {
    const clade = frame.cladeAt(row, across * TREE_WIDTH);
    const click = () => {
      selectClade(view, clade);
      if (frame.isWedge(clade)) openWedge(view, down);
    };
    return { text: aboutClade(view, clade), clade, click };
  }
  const [inStrip] = within(byId("strip"), event);
  const lane = Math.floor(inStrip * groups.colors.length);
  const group = groups.at[row].find((own) => !groups.overlap || own === lane);
  if (inStrip <= 1 && group !== undefined) {
    const text = `${groups.name(group)}, ${counted(groups.rows[group].length, "element")}`;
    return { text, click: () => state.set({ group, clade: -1, query: "", found: -1 }) };
  }
  return { text: aboutRow(view, row), clade: row, click: () => state.set({ found: row }) };
}

/** A wedge that fills the view already has no branches to show, so go closer to its names. */
function openWedge(view, down) {
  const { rows } = view.frame;
  if (view.tree.size(view.state.now.clade) < rows) openSelection(view);
  else zoom(view, 8, down);
}

function onTheHeatmap(view, event) {
  const { tree } = view;
  const [b, a] = within(byId("heatmap"), event).map((share) => view.heatmap.rowAt(share));
  const clade = tree.skipFork(tree.around(Math.min(a, b), Math.max(a, b) + 1).node, tree.parent);
  return { text: aboutPair(view, a, b), clade, click: () => selectClade(view, clade) };
}

function point({ tree, frame }, event, { text, clade }) {
  const tip = Object.assign(byId("tip"), { hidden: !text, textContent: text ?? "" });
  tip.style.left = "0";
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const above = event.clientY + tip.offsetHeight + 20 > innerHeight;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${event.clientY + (above ? -tip.offsetHeight - 10 : 16)}px`;
  for (const band of document.querySelectorAll(".pointed")) {
    frame.place(band, tree.start[clade] ?? 0, tree.end[clade] ?? 0);
  }
}

export function followPointer(view) {
  for (const [id, under] of [
    ["leaves", onTheTree],
    ["heatmap", onTheHeatmap],
  ]) {
    const panel = byId(id);
    let grip = null;
    panel.onpointerdown = (event) => {
      grip = { y: event.clientY, frame: view.frame, moved: false };
      panel.setPointerCapture(event.pointerId);
    };
    panel.onpointermove = (event) => {
      const pulled = event.buttons && grip ? event.clientY - grip.y : 0;
      if (Math.abs(pulled) > 4 || (pulled && grip.moved)) {
        grip.moved = true;
        show(view, grip.frame.start, pulled / panel.clientHeight, grip.frame.rows);
      }
      point(view, event, under(view, event));
    };
    panel.onclick = (event) => {
      if (grip?.moved || event.detail > 1) return;
      under(view, event).click();
      point(view, event, under(view, event));
    };
    panel.ondblclick = () => openSelection(view);
    panel.onpointerleave = (event) => point(view, event, {});
    panel.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const turn = Math.max(-100, Math.min(100, event.deltaY));
      zoom(view, 2 ** (-turn / 100), within(panel, event)[1]);
      point(view, event, under(view, event));
    };
  }
  addEventListener("scroll", (event) => point(view, event, {}));
}
