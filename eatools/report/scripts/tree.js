// The tree. Nodes below `n` are leaves, numbered by their row; the rest are merges, in order.

export class Tree {
  constructor({ order, seams, heights, support }) {
    const n = order.length;
    const perNode = (Kind) => new Kind(2 * n - 1);
    Object.assign(this, { n, root: 2 * n - 2, elementAt: order, rowOf: new Int32Array(n) });
    for (const name of ["start", "end", "upper", "lower", "parent"])
      this[name] = perNode(Int32Array);
    for (const name of ["height", "middle", "support"]) this[name] = perNode(Float64Array);
    this.parent.fill(-1);
    this.support.fill(-1).set(support, n);
    this.height.set(heights, n);
    this.mergeAt = new Int32Array(n);
    const [first, last] = [new Int32Array(n), new Int32Array(n)]; // the clade that a row bounds
    order.forEach((element, row) => {
      this.rowOf[element] = this.start[row] = first[row] = last[row] = row;
      this.end[row] = row + 1;
      this.middle[row] = row + 0.5;
    });
    seams.forEach((seam, merge) => {
      const [node, upper, lower] = [n + merge, last[seam - 1], first[seam]];
      this.upper[node] = upper;
      this.lower[node] = lower;
      this.start[node] = this.start[upper];
      this.end[node] = this.end[lower];
      this.middle[node] = (this.middle[upper] + this.middle[lower]) / 2;
      this.parent[upper] = this.parent[lower] = this.mergeAt[seam] = node;
      first[this.start[node]] = last[this.end[node] - 1] = node;
    });
  }

  size(node) {
    return this.end[node] - this.start[node];
  }

  /** Return the smallest clade that holds some rows, and the greatest height between them. */
  around(start, end) {
    let [node, top] = [start, 0];
    for (let seam = start + 1; seam < end; seam++) {
      node = Math.max(node, this.mergeAt[seam]);
      top = Math.max(top, this.height[this.mergeAt[seam]]);
    }
    return { node, top };
  }

  /** Merges of equal height are one fork, and only the last of them is a clade. */
  isPartOfFork(node) {
    return node >= this.n && this.height[this.parent[node]] === this.height[node];
  }

  above(node) {
    return node === this.root ? node : this.skipFork(this.parent[node], this.parent);
  }

  below(node) {
    return node < this.n ? node : this.skipFork(this.upper[node], this.upper);
  }

  next(node) {
    if (this.end[node] === this.n) return node;
    return this.skipFork(this.lower[this.mergeAt[this.end[node]]], this.upper);
  }

  previous(node) {
    if (this.start[node] === 0) return node;
    return this.skipFork(this.upper[this.mergeAt[this.start[node]]], this.lower);
  }

  skipFork(from, step) {
    let node = from;
    while (this.isPartOfFork(node)) node = step[node];
    return node;
  }
}
