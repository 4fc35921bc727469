// Order a table's rows by one column.

import { fold } from "./search.js";

/** Text that sorts as a reader expects, with g2 before g10. `Intl.Collator` is too slow. */
const textKey = (text) =>
  fold(text).replace(/\d+/g, (digits) => `0${String.fromCharCode(digits.length)}${digits}`);
const numberKey = (text) => Number(text.replace("inf", "Infinity"));

/** Return every row, ascending if `sign` is 1. Empty cells come last either way. */
export function sortedRows({ cells, numeric }, sign) {
  const keys = cells.map(numeric ? numberKey : textKey);
  const [filled, empty] = [[], []];
  for (let row = 0; row < cells.length; row++) (cells[row] ? filled : empty).push(row);
  filled.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] === keys[b] ? 0 : sign));
  return filled.concat(empty);
}
