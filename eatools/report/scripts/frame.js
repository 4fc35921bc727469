// Where things go when some rows of the tree fill the panels.

export const TREE_WIDTH = 320; // units of the drawing, which is stretched to fit
export const LINE_HEIGHT = 13;
const WEDGE_HEIGHT = 12;

export const panelHeight = (n) => Math.min(520, Math.max(200, 24 * n));

export class Frame {
  constructor(tree, { start, end }) {
    Object.assign(this, { tree, start, end, rows: end - start, pixels: panelHeight(tree.n) });
    this.rowHeight = this.pixels / this.rows;
    this.named = this.rowHeight >= LINE_HEIGHT;
    const { node, top } = tree.around(start, end);
    this.clade = node;
    this.top = 1.04 * (top || tree.height[tree.above(node)] || 1);
  }

  x(height) {
    return TREE_WIDTH * Math.max(0, 1 - height / this.top);
  }

  y(row) {
    return (row - this.start) * this.rowHeight;
  }

  /** Return the row that lies a share of the way down. */
  rowAt(share) {
    return this.start + Math.max(0, Math.min(this.rows - 1, Math.floor(share * this.rows)));
  }

  /** Choose at most `most` rows, evenly spaced. */
  sample(most) {
    const length = Math.min(most, this.rows);
    return Array.from({ length }, (_, at) => this.rowAt((at + 0.5) / length));
  }

  /** A clade is a wedge if it is too thin to draw, or if no sample splits it. */
  isWedge(node) {
    if (node < this.tree.n || this.named) return false;
    return this.tree.height[node] === 0 || this.tree.size(node) * this.rowHeight <= WEDGE_HEIGHT;
  }

  /** Return the largest clade over a row that lies to the right of `x`. */
  cladeAt(row, x) {
    let node = row;
    while (node !== this.clade) {
      const parent = this.tree.parent[node];
      if (this.x(this.tree.height[parent]) < x - 4 && !this.isWedge(parent)) break;
      node = parent;
    }
    return this.tree.skipFork(node, this.tree.parent);
  }

  /** Lay a band over some rows, or hide it if none of them is in view. */
  place(band, start, end) {
    const [from, to] = [Math.max(start, this.start), Math.min(end, this.end)];
    band.hidden = from >= to;
    band.style.setProperty("--start", `${(100 * (from - this.start)) / this.rows}%`);
    band.style.setProperty("--size", `${(100 * (to - from)) / this.rows}%`);
  }
}
