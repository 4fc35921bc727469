// Bring the tables and the view to life. Without this, the page shows plain tables and pictures.

import { byId } from "./dom.js";
import { unpacked } from "./packed.js";
import { printInFull } from "./printing.js";
import { Table } from "./table.js";
import { startView } from "./view.js";

async function startTable(box) {
  const table = new Table(box, await unpacked(box, "columns"));
  printInFull(table);
  if (box.parentNode === byId("view")) await startView(box.parentNode, table);
  else table.list();
}

if (document.documentElement.classList.contains("scripted")) {
  await Promise.all([...document.querySelectorAll(".table")].map(startTable));
  document.documentElement.classList.add("ready");
}
