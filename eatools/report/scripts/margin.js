// Draw what stands beside the leaves: the groups' colours, and the names.

import { byId, make, svgPath } from "./dom.js";
import { LINE_HEIGHT } from "./frame.js";
import { whole } from "./words.js";

/** Clusters share one lane. Features, which overlap, get one each. */
export const laneCount = (groups) => (groups.overlap ? Math.max(1, groups.colors.length) : 1);

export function drawStrip({ groups }, frame) {
  const rows = frame.sample(frame.pixels);
  const paths = new Map();
  rows.forEach((row, at) => {
    for (const group of groups.at[row]) {
      const color = groups.color(group);
      paths.set(color, `${paths.get(color) ?? ""}M${groups.overlap ? group : 0} ${at}h1v1h-1z`);
    }
  });
  const svg = byId("strip");
  svg.setAttribute("viewBox", `0 0 ${laneCount(groups)} ${rows.length}`);
  svg.replaceChildren(...[...paths].map(([color, cells]) => svgPath(cells, "none", color)));
}

/** Name each row if there is room; or else the marked rows, and each long run of one group. */
export function drawNames({ nameAt, groups }, frame, found, companions) {
  const labels = new Map();
  const label = (middle, text, className = "") => {
    if (middle < frame.start || middle > frame.end) return;
    const top = Math.max(6.5, Math.min(frame.pixels - 6.5, frame.y(middle)));
    if ([...labels.keys()].some((other) => Math.abs(other - top) < LINE_HEIGHT - 0.1)) return;
    labels.set(top, make("div", { className, style: `top: ${top}px` }, text));
  };
  if (found >= 0) label(found + 0.5, `◀ ${nameAt(found)}`, "found");
  for (const { row } of companions) label(row + 0.5, `• ${nameAt(row)}`, "companion");
  if (frame.named) {
    for (let row = frame.start; row < frame.end; row++) label(row + 0.5, nameAt(row));
  } else {
    for (let start = frame.start, end = start + 1; start < frame.end; start = end++) {
      const same = (row) => groups.at[row].join() === groups.at[start].join();
      while (
        end < frame.end &&
        (groups.sole[end] < 0 ? same(end) : groups.sole[end] === groups.sole[start])
      )
        end++;
      if (groups.at[start].length && (end - start) * frame.rowHeight >= LINE_HEIGHT) {
        label((start + end) / 2, `${whole(end - start)} in ${groups.of(start)}`);
      }
    }
  }
  const fromTheTop = [...labels].sort(([a], [b]) => a - b);
  byId("names").replaceChildren(...fromTheTop.map(([, node]) => node));
}
