// A table that sorts, and shows its rows a page at a time.

import { make } from "./dom.js";
import { sorter } from "./sorting.js";
import { whole } from "./words.js";

const PAGE_OF_ROWS = 50;

/** Build one row. With `pick`, its name is a button. */
export function tableRow(columns, row, pick) {
  const cells = columns.map(({ cells, numeric }, place) => {
    const button = pick && place === 0 && { type: "button", onclick: () => pick(row) };
    const content = make(button ? "button" : "span", button || {}, cells[row]);
    return make("td", { className: numeric ? "number" : "" }, content);
  });
  return make("tr", {}, ...cells);
}

export class Table {
  constructor(box, columns) {
    this.box = box;
    this.columns = columns;
    this.sorters = columns.map(sorter);
    this.length = columns[0].cells.length;
    this.body = box.querySelector("tbody");
    this.count = make("span", { role: "status" });
    this.more = make("button", { type: "button", onclick: () => this.extend() }, "Show more");
    const status = make("p", { className: "status" }, this.count, " ", this.more);
    box.querySelector(".scroll").after(status);
    box.classList.add("lively");
    this.heads = [...box.querySelectorAll("th")];
    this.heads.forEach((head, place) => {
      const onclick = () => this.sort(place);
      head.append(make("button", { type: "button", onclick }, ...head.childNodes));
    });
  }

  /** Show these rows, or all if null. `filter` says in words how they were chosen. */
  list(rows = null, filter = "", pick = null) {
    Object.assign(this, { given: rows, filter, pick });
    this.rows = rows ?? this.sorted ?? [...this.columns[0].cells.keys()];
    if (rows && this.sorted) {
      const kept = new Uint8Array(this.length);
      for (const row of rows) kept[row] = 1;
      this.rows = this.sorted.filter((row) => kept[row]);
    }
    this.body.replaceChildren();
    this.extend();
  }

  extend() {
    const start = this.body.rows.length;
    const added = this.rows.slice(start, start + (start ? 4 : 1) * PAGE_OF_ROWS);
    this.body.append(...added.map((row) => tableRow(this.columns, row, this.pick)));
    const shown = start + added.length;
    this.more.hidden = shown === this.rows.length;
    const needed = this.filter || this.length > PAGE_OF_ROWS;
    this.count.textContent = needed ? this.extent(shown) : "";
  }

  /** Say how much of the table `shown` rows are. */
  extent(shown) {
    const part = `Showing ${whole(shown)} of ${whole(this.rows.length)} rows`;
    return this.filter
      ? `${part}, filtered from ${whole(this.length)}: ${this.filter}.`
      : `${part}.`;
  }

  sort(place) {
    const sign = this.heads[place].ariaSort === "ascending" ? -1 : 1;
    this.unsort();
    this.heads[place].ariaSort = sign > 0 ? "ascending" : "descending";
    this.sorted = this.sorters[place](sign);
    this.list(this.given, this.filter, this.pick);
  }

  unsort() {
    for (const head of this.heads) head.ariaSort = null;
    this.sorted = null;
  }
}
