// The listing and the IR, side by side.

const ROW_HEIGHT = 18;

/** A list that holds only the rows in view, so that a shader of any length stays quick. */
class List {
  /**
   * @param {HTMLElement} box
   * @param {() => number} count
   * @param {(index: number) => HTMLElement} makeRow
   * @param {(index: number) => void} onClick
   */
  constructor(box, count, makeRow, onClick) {
    Object.assign(this, { box, count, makeRow });
    this.content = box.appendChild(element("div", ""));
    box.addEventListener("scroll", () => (this.draw(), plot.draw()));
    this.content.addEventListener("click", (event) => {
      if (event.target.closest(".link") || !getSelection().isCollapsed) return;
      onClick(Math.floor((event.clientY - this.content.getBoundingClientRect().top) / ROW_HEIGHT));
    });
  }

  /** @returns {Span} */
  visible() {
    const start = Math.floor(this.box.scrollTop / ROW_HEIGHT);
    const end = start + Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 1;
    return { start: Math.min(start, this.count()), end: Math.min(end, this.count()) };
  }

  draw() {
    this.content.style.height = `${this.count() * ROW_HEIGHT}px`;
    const { start, end } = this.visible();
    this.content.style.paddingTop = `${start * ROW_HEIGHT}px`;
    this.content.replaceChildren(...Array.from({ length: end - start }, (_, index) => this.makeRow(start + index)));
  }

  /** @param {number} index */
  reveal(index) {
    this.content.style.height = `${this.count() * ROW_HEIGHT}px`;
    const { start, end } = this.visible();
    if (index <= start || index >= end - 2) this.box.scrollTop = index * ROW_HEIGHT - this.box.clientHeight / 2;
  }
}

/** @type {(row: Row) => (string | Node)[]} Its text, in which a branch's target is a link. */
function instructionText(row) {
  const [, branch, target] = /^(s_c?branch\w* )BB(\d+)$/.exec(row.text) ?? [];
  if (branch) return [branch, link(`BB${target}`, () => choose(state.shader.blocks[target].start))];
  return [row.text, row.kind === "spill" ? `  ; ${/load|readlane/.test(row.text) ? "reload" : "spill"}` : ""];
}

/** @type {(index: number) => HTMLElement} */
function instructionRow(index) {
  const { shader, chosen } = state;
  const row = shader.rows[index];
  const startsBlock = row.block !== shader.rows[index - 1]?.block;
  const marks = [
    startsBlock && "starts-block",
    row.line !== null && row.line === shader.rows[chosen].line && "related",
    state.producers.includes(index) && "producer",
    index === chosen && "chosen",
  ];
  const count = (/** @type {File} */ file) => element("span", row[file] > shader.goal(file) ? "count excess" : "count", String(row[file]));
  const style = row.kind || (/memory|LDS/.test(row.unit) ? "memory" : "");
  return element(
    "div",
    ["row", ...marks].filter(Boolean).join(" "),
    element("span", "count", startsBlock ? `BB${row.block}` : ""),
    count("vgprs"),
    count("sgprs"),
    element("span", "count", row.line === null ? "" : String(row.line + 1)),
    element("span", `text ${style}`, element("span", "loop", "│".repeat(shader.depth(index))), ...instructionText(row)),
  );
}

/** @type {(line: number) => HTMLElement} */
function sourceRow(line) {
  const made = state.shader.made.get(line);
  return element(
    "div",
    line === state.shader.rows[state.chosen]?.line ? "row chosen" : "row",
    element("span", "count", String(line + 1)),
    element("span", "count", String(made?.length ?? "")),
    element("span", made ? "text" : "text idle", data.source[line].slice(0, 2000)),
  );
}
