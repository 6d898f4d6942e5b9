// Making elements. Text only ever becomes a text node, so a user's name cannot become markup.
"use strict";

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** @type {(count: number) => string} */
const grouped = (count) => count.toLocaleString("en");
/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(tag: string, className: string, ...children: (string | Node)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @type {(text: string, action: () => void) => HTMLElement} */
function link(text, action) {
  return Object.assign(element("button", "link", text), { onclick: action });
}

/** @type {(share: number, className?: string) => HTMLElement} A bar that is filled from 0 to 1. */
function bar(share, className = "") {
  const filled = element("span", className);
  filled.style.width = `${100 * share}%`;
  return element("span", "bar", filled);
}

/**
 * @param {string[]} headings
 * @param {{cells: (string | number | Node)[], action?: () => void}[]} rows Numbers go to the right.
 */
function table(headings, rows) {
  const classOf = (/** @type {unknown} */ cell) => (typeof cell === "number" ? "number" : "");
  const head = headings.map((text, column) => element("th", classOf(rows[0]?.cells[column]), text));
  const body = rows.map(({ cells, action }) => {
    const made = cells.map((cell) => element("td", classOf(cell), typeof cell === "number" ? grouped(cell) : cell));
    return Object.assign(element("tr", action ? "active" : "", ...made), { onclick: action });
  });
  return element("table", "", element("tr", "", ...head), ...body);
}
