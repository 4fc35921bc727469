// Find rows by text typed without accents or capitals.

// Letters that Unicode does not take apart into a plain letter and a mark.
const PLAIN = {
  ł: "l",
  ø: "o",
  ß: "ss",
  æ: "ae",
  œ: "oe",
  đ: "d",
  ð: "d",
  þ: "th",
  ħ: "h",
  ı: "i",
  ς: "σ",
  "’": "'",
};
const SPECIAL = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

export function fold(text) {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(SPECIAL, (letter) => PLAIN[letter]);
}

/** Return a function from a query to the rows that match it, in lists from best to worst. */
export function searcher(columns) {
  const searched = columns.filter((column) => column.searched);
  const [names, ...others] = searched.map((column) => column.cells.map(fold));
  return (query) => {
    const wanted = fold(query);
    const ranks = [[], [], [], [], [], []];
    names.forEach((name, row) => {
      if (name === wanted) ranks[columns[0].cells[row] === query ? 0 : 1].push(row);
      else if (others.some((cells) => cells[row] === wanted)) ranks[2].push(row);
      else if (name.includes(wanted)) ranks[name.startsWith(wanted) ? 3 : 4].push(row);
      else if (others.some((cells) => cells[row].includes(wanted))) ranks[5].push(row);
    });
    return ranks;
  };
}
