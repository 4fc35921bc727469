// Order a table's rows by one column.

import { fold } from "./search.js";

/** Text that sorts as a reader expects, with g2 before g10. `Intl.Collator` is too slow. */
const textKey = (text) =>
  fold(text).replace(/\d+/g, (digits) => `0${String.fromCharCode(digits.length)}${digits}`);
const byKey = (keys, sign) => (a, b) =>
  keys[a] < keys[b] ? -sign : keys[a] === keys[b] ? 0 : sign;

/** Number some texts in their order. */
function textRanks(cells) {
  const distinct = [...new Set(cells)];
  const order = [...distinct.keys()].sort(byKey(distinct.map(textKey), 1));
  const ranks = new Map(order.map((at, rank) => [distinct[at], rank]));
  return cells.map((cell) => ranks.get(cell));
}

/** Return a function that lists every row, ascending if `sign` is 1, with empty cells last. */
export function sorter({ cells, numeric }) {
  const ranks = numeric ? null : textRanks(cells); // now, since a click could not wait for it
  return (sign) => {
    const keys = ranks ?? cells.map((text) => Number(text.replace("inf", "Infinity")));
    const [filled, empty] = [[], []];
    for (let row = 0; row < cells.length; row++) (cells[row] ? filled : empty).push(row);
    return filled.sort(byKey(keys, sign)).concat(empty);
  };
}
