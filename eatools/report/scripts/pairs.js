// How often two rows of the tree are together, from the data of `pairs.py`.

/** Return `pairsOf`: `pairsOf(a)(b)` is the value, or NaN if never observed together. */
export function pairReader({ matrix, weights }, lists, n) {
  if (matrix) {
    return (a) => (b) => {
      const value = matrix[a > b ? (a * (a + 1)) / 2 + b : (b * (b + 1)) / 2 + a];
      return value < 0 ? Number.NaN : value;
    };
  }
  const [shared, missed] = lists.map((bytes, kind) => overlapReader(bytes, weights[kind], n));
  if (!missed) return shared;
  const total = weights[1].reduce((sum, weight) => sum + weight);
  const unseen = Float64Array.from({ length: n }, (_, row) => missed(row)(row));
  return (a) => {
    const [together, neither] = [shared(a), missed(a)];
    return (b) => {
      const both = total - unseen[a] - unseen[b] + neither(b);
      return both > 1e-9 * total ? together(b) / both : Number.NaN;
    };
  };
}

/** Weigh what two rows' lists have in common. Each call of the result ends the last one's use. */
function overlapReader(bytes, weights, n) {
  const { items, bounds } = decodedLists(bytes, n);
  const held = new Float64Array(weights.length);
  let last = 0;
  return (a) => {
    for (let at = bounds[last]; at < bounds[last + 1]; at++) held[items[at]] = 0;
    for (let at = bounds[a]; at < bounds[a + 1]; at++) held[items[at]] = weights[items[at]];
    last = a;
    return (b) => {
      let sum = 0;
      for (let at = bounds[b], end = bounds[b + 1]; at < end; at++) sum += held[items[at]];
      return sum;
    };
  };
}

function decodedLists(bytes, n) {
  const [items, bounds] = [new Int32Array(bytes.length), new Int32Array(n + 1)];
  for (let at = 0, count = 0, row = 0, item = -1; at < bytes.length; ) {
    let step = 0;
    for (let shift = 0, byte = 128; byte > 127; shift += 7) {
      byte = bytes[at++];
      step |= (byte & 127) << shift;
    }
    item = step ? item + step : -1;
    if (step) items[count++] = item;
    else bounds[++row] = count;
  }
  return { items, bounds };
}
