// Find an element, and list its closest companions.

import { aboutRow, inPercent } from "./descriptions.js";
import { byId, make } from "./dom.js";
import { show } from "./moves.js";
import { searcher } from "./search.js";
import { rounded, shortened } from "./words.js";

const COMPANIONS = 8;
const ROWS_AROUND = 30;

/** Return the rows most often with this one. Of equals, the nearer in the tree come first. */
function companionsOf({ tree, pairsOf }, found) {
  const valueWith = pairsOf(found);
  const best = [];
  const consider = (row) => {
    const value = row >= 0 && row < tree.n ? valueWith(row) : 0;
    if (!(value > (best[COMPANIONS - 1]?.value ?? 0))) return;
    best.push({ row, value });
    best.sort((a, b) => b.value - a.value).splice(COMPANIONS);
  };
  for (let step = 1; step < tree.n; step++) {
    consider(found - step);
    consider(found + step);
  }
  return best;
}

/** Mark a row, and come close enough to read its name. */
export function reveal(view, found) {
  view.state.set({ found });
  show(view, found + 0.5, 0.5, ROWS_AROUND);
  byId("panels").scrollIntoView({ block: "nearest" });
}

/** Keep `view.matches` and `view.companions` up to date. */
export function followSearch(view) {
  const { tree, table, state } = view;
  const field = byId("search");
  const search = searcher(table.columns);
  let last = { query: "", matches: null };
  const matchesOf = (query) => {
    if (query !== last.query) last = { query, matches: query ? [].concat(...search(query)) : null };
    return last.matches;
  };
  field.oninput = () => {
    const query = field.value.trim();
    state.set({ query, found: tree.rowOf[matchesOf(query)?.[0]] ?? -1 });
  };
  field.onkeydown = (event) => {
    if (event.key === "Enter" && state.now.found >= 0) reveal(view, state.now.found);
  };
  state.watch(["query"], ({ query }) => {
    if (field.value.trim() !== query) field.value = query;
    view.matches = matchesOf(query);
    if (query) table.unsort(); // the best match comes first
  });
  state.watch(["found"], ({ found }) => {
    view.companions = found < 0 ? [] : companionsOf(view, found);
    byId("found").replaceChildren(...(found < 0 ? [] : companionList(view, found)));
  });
}

function companionList(view, found) {
  const { about, companions, nameAt } = view;
  const measure = about.isProbability ? "how often each is with it" : "the blocks they share";
  const lead = companions.length
    ? `Its closest companions, and ${measure}:`
    : "No other element was seen in a block with it.";
  const link = (row, text) =>
    make("button", { type: "button", onclick: () => reveal(view, row) }, text);
  const buttons = companions.map(({ row, value }) => {
    const amount = about.isProbability ? inPercent(value) : rounded(value);
    return link(row, `${shortened(nameAt(row))} (${amount})`);
  });
  const name = make("b", {}, aboutRow(view, found));
  return [make("span", {}, name, ". ", link(found, "Zoom to it"), ` ${lead}`), ...buttons];
}
