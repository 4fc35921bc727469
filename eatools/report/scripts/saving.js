// Copy or download the listed names, and download the labels and the tree.

import { byId, make } from "./dom.js";
import { unpacked } from "./packed.js";
import { counted } from "./words.js";

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function offerFiles({ tree, table, nameAt }) {
  const names = table.columns[0].cells;
  const listed = () => table.rows.map((row) => `${names[row]}\n`).join("");
  const say = (text) => byId("copied").replaceChildren(text);
  byId("copy").onclick = async () => {
    try {
      await navigator.clipboard.writeText(listed());
      say(`Copied ${counted(table.rows.length, "name")}.`);
    } catch {
      say("The browser does not allow copying here; download the names instead.");
    }
  };
  byId("save-names").onclick = () => download("names.txt", listed());
  for (const button of document.querySelectorAll("[data-file]")) {
    const { file } = button.dataset;
    // `view_data.py` cut the names out, so that the page holds them only once.
    const nameAfter = file === "tree.nwk" ? nameAt : (element) => names[element];
    const filled = (piece, at) => (piece === null || at === tree.n ? piece : piece + nameAfter(at));
    button.onclick = async () => {
      const files = await unpacked(byId("view"), "files");
      download(file, files[file].map(filled).join(""));
    };
  }
}
