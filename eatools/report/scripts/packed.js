// Read the data that `packing.py` put into the page.

/** Inflate each piece of data with this name inside `box`. */
export function unpackedBytes(box, name) {
  const pieces = [...box.querySelectorAll(`:scope > [data-packed="${name}"]`)];
  return Promise.all(pieces.map((piece) => inflated(piece.textContent)));
}

export async function unpacked(box, name) {
  const [bytes] = await unpackedBytes(box, name);
  return JSON.parse(new TextDecoder().decode(bytes));
}

async function inflated(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
