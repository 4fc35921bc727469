// The clusters or features, numbered from the largest, and which rows of the tree are in them.

const POOLED_COLOR = "#b4b4b4";

export class Groups {
  constructor({ noun, groups, colors, members, memberOf }, tree) {
    Object.assign(this, { noun, names: groups, colors, overlap: noun === "feature" });
    this.rows = groups.map(() => []);
    this.at = tree.elementAt.map(() => []);
    let element = 0;
    members.forEach((step, entry) => {
      element += step;
      this.rows[memberOf[entry]].push(tree.rowOf[element]);
      this.at[tree.rowOf[element]].push(memberOf[entry]);
    });
    // The one group that all of a clade is in, or -1.
    this.sole = new Int32Array(tree.root + 1);
    for (let node = 0; node <= tree.root; node++) {
      if (node < tree.n) this.sole[node] = this.at[node].length === 1 ? this.at[node][0] : -1;
      else {
        const upper = this.sole[tree.upper[node]];
        this.sole[node] = upper === this.sole[tree.lower[node]] ? upper : -1;
      }
    }
  }

  color(group) {
    return this.colors[group] ?? POOLED_COLOR;
  }

  name(group) {
    return `${this.noun} ${this.names[group]}`;
  }

  /** Return the start and end of a group's rows; or no rows, unless they are all adjacent. */
  unbrokenRun(group) {
    const [start, end] = group < 0 ? [0, 0] : this.span(group);
    return end - start === this.rows[group]?.length ? [start, end] : [0, 0];
  }

  span(group) {
    const rows = this.rows[group];
    return [rows.reduce((a, b) => Math.min(a, b)), rows.reduce((a, b) => Math.max(a, b)) + 1];
  }

  /** Name the groups of a row, as in "features 1, 3". */
  of(row) {
    const names = this.at[row].map((group) => this.names[group]);
    if (!names.length) return `no ${this.noun}`;
    return `${this.noun}${names.length > 1 ? "s" : ""} ${names.join(", ")}`;
  }
}
