// What the reader has chosen. The controls, the drawing and the table all follow from it.

export class State {
  constructor(n) {
    // The rows in view; the selected clade or group; the text sought, and the row marked.
    this.now = { start: 0, end: n, clade: -1, group: -1, query: "", found: -1 };
    this.watchers = [];
    // Kept with the history entry, so that Back returns to it, unless the file has changed.
    this.page = `${n} ${document.querySelector("[data-packed=about]").textContent.slice(-32)}`;
    if (history.state?.page === this.page) this.now = history.state.now;
    addEventListener("hashchange", () => this.remember());
  }

  /** Call `react` now, and whenever one of these keys changes. */
  watch(keys, react) {
    this.watchers.push({ keys, react });
    react(this.now);
  }

  set(changes) {
    const before = this.now;
    this.now = { ...before, ...changes };
    const changed = (key) => before[key] !== this.now[key];
    for (const { keys, react } of this.watchers) if (keys.some(changed)) react(this.now);
    // Browsers refuse a rapid series of calls, such as dragging would make.
    const paused = performance.now() - (this.remembered ?? -Infinity) > 400;
    clearTimeout(this.timer);
    if (paused || changed("group") || changed("clade")) this.remember();
    else this.timer = setTimeout(() => this.remember(), 100);
  }

  remember() {
    this.remembered = performance.now();
    history.replaceState({ page: this.page, now: this.now }, "");
  }
}
