// Lay a table out for paper: all its rows, and as many columns at a time as fit.

import { make } from "./dom.js";
import { tableRow } from "./table.js";

const MOST_PRINTED = 5000;
const PAGE_WIDTH = 108; // characters
const WIDEST_CELL = 28;

export function printInFull(table) {
  const sheet = make("div", { className: "printed" });
  table.box.prepend(sheet);
  addEventListener("beforeprint", () => {
    const rows = table.rows.slice(0, MOST_PRINTED);
    const partial = table.filter || rows.length < table.length;
    sheet.replaceChildren(partial ? make("p", {}, make("b", {}, table.extent(rows.length))) : "");
    columnsByPage(table.columns, rows).forEach((columns, part) => {
      if (part) sheet.append(make("p", {}, "More columns of the same rows:"));
      sheet.append(plainTable(columns, rows));
    });
  });
  addEventListener("afterprint", () => sheet.replaceChildren());
}

function plainTable(columns, rows) {
  const head = ({ name, numeric }) => make("th", { className: numeric ? "number" : "" }, name);
  const body = make("tbody", {}, ...rows.map((row) => tableRow(columns, row)));
  return make("table", {}, make("thead", {}, make("tr", {}, ...columns.map(head))), body);
}

/** Share the columns among tables that each begin with the names. */
function columnsByPage([names, ...others], rows) {
  const width = ({ name, cells }) => {
    const texts = [...name.split(" "), ...rows.map((row) => cells[row])];
    return 2 + Math.min(WIDEST_CELL, Math.max(...texts.map((text) => text.length)));
  };
  const pages = [[names]];
  let used = width(names);
  for (const column of others) {
    used += width(column);
    if (used > PAGE_WIDTH) {
      pages.push([names]);
      used = width(names) + width(column);
    }
    pages.at(-1).push(column);
  }
  return pages;
}
