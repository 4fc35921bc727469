// Draw the pairs of the rows in view, and the key to their colours.

import { byId, setTicks } from "./dom.js";
import { rounded, whole } from "./words.js";

const MOST_CELLS = 260; // along a side
const NEVER_SEEN = "#e8c170";

/** Return a pixel of image data as one number. */
function pixel(hex) {
  const channels = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}

export class Heatmap {
  constructor({ about, pairsOf }, wholeFrame) {
    Object.assign(this, { pairsOf, shades: about.shades.map(pixel), top: 1, power: 1 });
    if (!about.isProbability) this.fitScale(wholeFrame.sample(MOST_CELLS));
    byId("shades").style.background = `linear-gradient(to right, ${about.shades.join()})`;
    const more = (place) => (place === 1 && !about.isProbability ? " or more" : "");
    const tick = (place) => [rounded(this.top * place ** (1 / this.power)) + more(place), place];
    setTicks(byId("values"), [0, 0.5, 1].map(tick));
    byId("scale-name").textContent = about.isProbability
      ? "share of the samples with the pair together"
      : "blocks that the pair shares, on average";
  }

  /** In sparse data the diagonal and a few pairs dwarf the rest, which would look blank. */
  fitScale(rows) {
    const pairs = rows.flatMap((row, at) => rows.slice(0, at).map(this.pairsOf(row)));
    const values = Float64Array.from(pairs.filter((value) => value > 0)).sort();
    this.top = values[Math.floor(0.99 * values.length)] ?? 1;
    this.power = values[values.length >> 1] < this.top / 4 ? 0.5 : 1;
  }

  draw(frame) {
    this.rows = frame.sample(MOST_CELLS);
    const side = this.rows.length;
    const image = new ImageData(side, side);
    const pixels = new Uint32Array(image.data.buffer);
    const gap = pixel(NEVER_SEEN);
    let gaps = false;
    this.rows.forEach((row, a) => {
      const valueWith = this.pairsOf(row);
      for (let b = 0; b <= a; b++) {
        const strength = Math.min(1, valueWith(this.rows[b]) / this.top) ** this.power;
        const shade = this.shades[Math.round(strength * (this.shades.length - 1))];
        gaps ||= shade === undefined;
        pixels[a * side + b] = pixels[b * side + a] = shade ?? gap;
      }
    });
    const canvas = byId("heatmap").querySelector("canvas");
    canvas.width = canvas.height = side;
    canvas.getContext("2d").putImageData(image, 0, 0);
    const thinned = `The heatmap is thinned to ${side} evenly spaced of these ${whole(frame.rows)} elements; zoom in to see them all.`;
    const yellow = " Yellow pairs were never observed together.";
    byId("thinned").textContent = (side < frame.rows ? thinned : "") + (gaps ? yellow : "");
  }

  /** Return the row that is drawn a share of the way along a side. */
  rowAt(share) {
    const side = this.rows.length;
    return this.rows[Math.max(0, Math.min(side - 1, Math.floor(share * side)))];
  }
}
