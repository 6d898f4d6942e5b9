"use strict";

/**
 * @typedef {{text: string, block: number, depth: number, line: number | null,
 *            vgprs: number, sgprs: number, kind: string}} Row
 * @typedef {"vgprs" | "sgprs"} File
 */

const ROW_HEIGHT = 18;
/** The room for labels on each side of a plot, in pixels. */
const MARGIN = { left: 52, right: 104 };

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** @type {(name: string) => string} */
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const data = JSON.parse(byId("data").textContent);
const state = {
  shown: data.functions[0],
  /** @type {Row[]} */ rows: [],
  /** @type {Map<number | null, number[]>} The instructions made from each line. */ made: new Map(),
  chosen: 0,
};

/** @type {(tag: string, className: string, ...children: (string | Node)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A list that holds only the rows in view, so that a shader of any length stays quick. */
class List {
  /**
   * @param {HTMLElement} box
   * @param {() => number} count
   * @param {(index: number) => HTMLElement} makeRow
   * @param {(index: number) => void} onClick
   */
  constructor(box, count, makeRow, onClick) {
    Object.assign(this, { count, makeRow });
    this.box = box;
    this.content = box.appendChild(element("div", ""));
    box.addEventListener("scroll", draw);
    this.content.addEventListener("click", (event) => {
      onClick(Math.floor((event.clientY - this.content.getBoundingClientRect().top) / ROW_HEIGHT));
    });
  }

  /** @returns {[number, number]} The first row in view and the one after the last. */
  range() {
    const first = Math.floor(this.box.scrollTop / ROW_HEIGHT);
    const last = first + Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 1;
    return [Math.min(first, this.count()), Math.min(last, this.count())];
  }

  draw() {
    this.content.style.height = `${this.count() * ROW_HEIGHT}px`;
    const [first, last] = this.range();
    this.content.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.content.replaceChildren(...Array.from({ length: last - first }, (_, index) => this.makeRow(first + index)));
  }

  /** @param {number} index */
  reveal(index) {
    const [first, last] = this.range();
    if (index <= first || index >= last - 2) this.box.scrollTop = index * ROW_HEIGHT - this.box.clientHeight / 2;
  }
}

/** @type {(index: number) => HTMLElement} */
function instructionRow(index) {
  const row = state.rows[index];
  const startsBlock = row.block !== state.rows[index - 1]?.block;
  const isRelated = row.line !== null && row.line === state.rows[state.chosen].line;
  const marks = [startsBlock && "starts-block", isRelated && "related", index === state.chosen && "chosen"];
  const counts = [row.vgprs, row.sgprs, row.line === null ? "" : row.line + 1];
  return element(
    "div",
    ["row", ...marks].filter(Boolean).join(" "),
    element("span", "gutter", startsBlock ? `BB${row.block}` : ""),
    ...counts.map((count) => element("span", "count", String(count))),
    element("span", `text ${row.kind}`, "  ".repeat(row.depth) + row.text + (row.kind === "spill" ? "  ; spill" : "")),
  );
}

/** @type {(line: number) => HTMLElement} */
function sourceRow(line) {
  return element(
    "div",
    line === state.rows[state.chosen]?.line ? "row chosen" : "row",
    element("span", "gutter", String(line + 1)),
    element("span", "count", String(state.made.get(line)?.length ?? "")),
    element("span", "text", data.source[line]),
  );
}

const code = new List(byId("code"), () => state.rows.length, instructionRow, choose);
const source = new List(byId("source"), () => data.source.length, sourceRow, (line) => {
  const made = state.made.get(line);
  if (made) choose(made.find((index) => index > state.chosen) ?? made[0]);
});

/** Clears a canvas, and gives what is needed to draw on it along the listing. @param {string} id */
function plot(id) {
  const canvas = byId(id);
  const [width, height] = [canvas.clientWidth - MARGIN.left - MARGIN.right, canvas.clientHeight];
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, height * devicePixelRatio];
  /** @type {CanvasRenderingContext2D} */
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(MARGIN.left, 0);
  Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle" });

  /** @type {(name: string, first: number, last: number, top: number, bottom: number, alpha?: number) => void} */
  const fill = (name, first, last, top, bottom, alpha = 1) => {
    const [left, right] = [first, last].map((index) => Math.floor((index * width) / state.rows.length));
    Object.assign(pen, { fillStyle: name, globalAlpha: alpha });
    pen.fillRect(left, top, Math.max(right - left, 1), bottom - top);
  };
  /** @type {(name: string, text: string, side: "left" | "right", y: number) => void} */
  const label = (name, text, side, y) => {
    Object.assign(pen, { fillStyle: colour(name), globalAlpha: 1, textAlign: side === "left" ? "right" : "left" });
    pen.fillText(text, side === "left" ? -6 : width + 6, y);
  };
  return { height, fill, label };
}

/** @type {(file: File) => number} The index of the first instruction with the most live. */
const peak = (file) => state.rows.reduce((best, row, index) => (row[file] > state.rows[best][file] ? index : best), 0);

/** @param {File} file */
function drawPressure(file) {
  const { height, fill, label } = plot(file);
  const { declared, steps } = state.shown[file];
  const nextStep = steps.findLast((/** @type {number} */ step) => step >= declared) ?? declared;
  const top = 1.12 * Math.max(nextStep, declared, 1);
  /** @type {(count: number) => number} */
  const y = (count) => Math.round((height - 2) * (1 - count / top));

  const ink = colour(file);
  state.rows.forEach((row, index) => fill(ink, index, index + 1, y(row[file]), y(0)));
  // From the top down, and only where there is room for the label.
  let lastLabel = -Infinity;
  steps.forEach((/** @type {number} */ step, /** @type {number} */ index) => {
    if (step === steps[index + 1] || y(step) < 6 || y(step) - lastLabel < 13) return;
    lastLabel = y(step);
    fill(colour("ink"), 0, state.rows.length, y(step), y(step) + 1, 0.35);
    label("faint", `${step}: ${counted(index + 1, "wave")}`, "right", y(step));
  });
  label(file, file === "vgprs" ? "VGPRs" : "SGPRs", "left", height - 10);
  const [first, last] = code.range();
  if (last - first < state.rows.length) fill(colour("ink"), first, last, 0, height, 0.1);
  fill(colour("ink"), state.chosen + 0.5, state.chosen + 0.5, 0, height);
}

function drawMarks() {
  const { fill, label } = plot("marks");
  ["loop", "spill", "wait"].forEach((name, lane) => {
    const [ink, top] = [colour(name), 14 * lane + 2];
    label(name, `${name}s`, "left", top + 5);
    state.rows.forEach((row, index) => {
      if (row.kind === name) fill(ink, index, index + 1, top, top + 10);
      if (name === "loop" && row.depth > 0) fill(ink, index, index + 1, top + 10 - Math.min(1 + 3 * row.depth, 10), top + 10);
    });
  });
}

function draw() {
  code.draw();
  source.draw();
  drawPressure("vgprs");
  drawPressure("sgprs");
}

/** @param {number} index */
function choose(index) {
  state.chosen = Math.max(0, Math.min(index, state.rows.length - 1));
  code.reveal(state.chosen);
  const line = state.rows[state.chosen]?.line;
  if (typeof line === "number") source.reveal(line);
  draw();
}

/** @returns {string} What limits occupancy, and what would raise it. */
function advice() {
  const { occupancy, limitedBy, ldsBytes } = state.shown;
  if (limitedBy === "hardware") return "Nothing in the code limits occupancy: every wave slot is filled.";
  if (limitedBy === "lds") return `LDS limits occupancy: each workgroup takes ${counted(ldsBytes, "byte")}. Fewer registers would not help.`;
  if (limitedBy !== "vgprs" && limitedBy !== "sgprs") return "The workgroup size limits occupancy. Fewer registers would not help.";

  const [name, { declared, steps }] = [limitedBy === "vgprs" ? "VGPRs" : "SGPRs", state.shown[limitedBy]];
  const row = state.rows[peak(limitedBy)];
  const where = row.line === null ? "" : `, first at line ${row.line + 1}`;
  return `${name} limit occupancy: ${declared} are declared, and ${steps[occupancy]} would allow another wave. ` +
    `At most ${row[limitedBy]} are live at once${where}.`;
}

/** @returns {string[][]} */
function figures() {
  const { shown, rows } = state;
  /** @type {(file: File) => string} */
  const registers = (file) => `${shown[file].declared}${shown[file].spilled ? `, ${shown[file].spilled} spilled` : ""}`;
  return [
    ["Target", `${shown.cpu}, wave${shown.waveSize}`],
    ["Occupancy", `${shown.occupancy} of ${counted(shown.vgprs.steps.length, "wave")}`],
    ["VGPRs", registers("vgprs")],
    ["SGPRs", registers("sgprs")],
    ["Scratch per lane", counted(shown.scratchBytes, "byte")],
    ["LDS", counted(shown.ldsBytes, "byte")],
    ["Code", `${counted(rows.length, "instruction")}, ${counted(shown.codeBytes, "byte")}`],
    ["Waits", String(rows.filter((row) => row.kind === "wait").length)],
  ];
}

/** @param {number} index */
function show(index) {
  state.shown = data.functions[index];
  state.rows = state.shown.rows.map((/** @type {any[]} */ [text, block, depth, line, vgprs, sgprs, kind]) => {
    return { text, block, depth, line, vgprs, sgprs, kind };
  });
  state.made = Map.groupBy(state.rows.keys(), (index) => state.rows[index].line);
  state.chosen = 0;
  byId("figures").replaceChildren(...figures().map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))));
  byId("advice").textContent = advice();
  for (const kind of ["spill", "wait"]) byId(`next-${kind}`).disabled = !state.rows.some((row) => row.kind === kind);
  drawMarks();
  draw();
  choose(peak("vgprs"));
}

for (const kind of ["spill", "wait"]) {
  byId(`next-${kind}`).onclick = () => {
    const later = state.rows.findIndex((row, index) => row.kind === kind && index > state.chosen);
    choose(later >= 0 ? later : state.rows.findIndex((row) => row.kind === kind));
  };
}
for (const canvas of document.querySelectorAll("canvas")) {
  canvas.onclick = (event) => {
    choose(Math.floor(((event.offsetX - MARGIN.left) / (canvas.clientWidth - MARGIN.left - MARGIN.right)) * state.rows.length));
  };
}
byId("peak-vgprs").onclick = () => choose(peak("vgprs"));
byId("peak-sgprs").onclick = () => choose(peak("sgprs"));
byId("function").onchange = () => show(byId("function").selectedIndex);
addEventListener("resize", () => (drawMarks(), draw()));
addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || event.target === byId("function")) return;
  event.preventDefault();
  choose(state.chosen + step);
});

document.title = `${data.file}: rgcn report`;
byId("file").textContent = data.file;
byId("function").append(...data.functions.map((/** @type {{name: string}} */ each) => new Option(each.name)));
show(0);
