// Filter the table by the selected clade or group, and by the search.

import { aboutClade } from "./descriptions.js";
import { byId, make } from "./dom.js";
import { reveal } from "./finder.js";
import { openSelection } from "./moves.js";
import { counted, shortened, whole } from "./words.js";

const MOST_IN_MENU = 500;

function followMenu({ groups, state }) {
  const menu = byId("group");
  const option = (value) => {
    const text = `${shortened(groups.names[value])} (${whole(groups.rows[value].length)})`;
    return make("option", { value }, text);
  };
  const largest = [...groups.names.slice(0, MOST_IN_MENU).keys()];
  menu.append(make("option", { value: -1 }, "all"), ...largest.map(option));
  menu.onchange = () => state.set({ group: Number(menu.value), clade: -1 });
  state.watch(["group"], ({ group }) => {
    if (!menu.querySelector(`[value="${group}"]`)) menu.append(option(group));
    menu.value = group;
  });
}

/** Return the selected elements, or null for all, and what they are in words. */
function selected(view, { clade, group }) {
  const { tree, groups } = view;
  if (clade >= 0) {
    return [tree.elementAt.slice(tree.start[clade], tree.end[clade]), aboutClade(view, clade)];
  }
  if (group < 0) return [null, ""];
  const elements = groups.rows[group].map((row) => tree.elementAt[row]);
  return [elements, `${groups.name(group)}, ${counted(elements.length, "element")}`];
}

export function followSelection(view) {
  const { tree, table, state } = view;
  followMenu(view);
  byId("open").onclick = () => openSelection(view);
  byId("clear").onclick = () => state.set({ clade: -1, group: -1, query: "", found: -1 });
  state.watch(["clade", "group", "query"], (now) => {
    const [elements, what] = selected(view, now);
    let rows = view.matches ?? elements;
    if (view.matches && elements) {
      const kept = new Uint8Array(tree.n);
      for (const element of elements) kept[element] = 1;
      rows = rows.filter((element) => kept[element]);
    }
    const filter = [what, now.query && `matching “${now.query}”`].filter(Boolean).join(", ");
    table.list(rows, filter, (element) => reveal(view, tree.rowOf[element]));
    byId("chosen").textContent = filter
      ? `The table is filtered: ${filter}.`
      : "The table lists every element.";
    byId("open").hidden = !elements;
    byId("clear").hidden = !filter;
    byId("copied").textContent = "";
  });
}
