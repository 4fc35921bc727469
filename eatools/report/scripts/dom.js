// Build the page's elements. Text goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function svgPath(d, stroke, fill) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", "path");
  for (const [name, value] of Object.entries({ d, stroke, fill })) node.setAttribute(name, value);
  return node;
}

/** Label an axis, given pairs of a value and its place from 0 to 1. */
export function setTicks(axis, ticks) {
  const label = ([value, place]) => make("span", { style: `left: ${100 * place}%` }, `${value}`);
  axis.replaceChildren(...ticks.map(label));
}
