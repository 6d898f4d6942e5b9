// The plot of live registers, loops, spills and waits along the listing.

/** The room for labels on each side, in pixels. */
const MARGIN = { left: 52, right: 100 };
/** The top and the bottom of each band. */
const BANDS = { vgprs: [6, 136], sgprs: [146, 196], loop: [202, 212], spill: [215, 225], wait: [228, 238] };

class Plot {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    /** @type {Span | undefined} What the pointer is dragging over. */
    this.dragged = undefined;
    let anchor = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      anchor = event.offsetX;
    };
    canvas.onpointermove = (event) => {
      const [start, last] = [anchor, event.offsetX].map((x) => this.indexAt(x)).sort((a, b) => a - b);
      const isDragging = canvas.hasPointerCapture(event.pointerId) && Math.abs(event.offsetX - anchor) > 4;
      this.dragged = isDragging ? { start, end: last + 1 } : undefined;
      this.describe(this.indexAt(event.offsetX));
      if (isDragging) this.draw();
    };
    canvas.onpointerup = (event) => {
      const span = this.dragged;
      this.dragged = undefined;
      if (span) zoom(span);
      else choose(this.indexAt(event.offsetX));
    };
    canvas.onpointerleave = () => this.describe();
  }

  get width() {
    return this.canvas.clientWidth - MARGIN.left - MARGIN.right;
  }

  /** @type {(x: number) => number} */
  indexAt(x) {
    const { start, end } = state.view;
    return Math.max(start, Math.min(start + Math.floor(((x - MARGIN.left) / this.width) * (end - start)), end - 1));
  }

  /** @type {(index: number) => number} */
  xOf(index) {
    const { start, end } = state.view;
    return Math.floor(Math.max(0, Math.min((index - start) / (end - start), 1)) * this.width);
  }

  /** @param {number} [index] */
  describe(index) {
    const row = state.shader.rows[index];
    byId("hint").textContent = row
      ? `${row.vgprs} VGPRs, ${row.sgprs} SGPRs at ${row.text}`
      : "Click the plot to select, and drag to zoom. The arrow keys move.";
  }

  /** @type {(colour: string, left: number, right: number, top: number, bottom: number, alpha?: number) => void} */
  fill(colour, left, right, top, bottom, alpha = 1) {
    Object.assign(this.pen, { fillStyle: this.colours[colour], globalAlpha: alpha });
    this.pen.fillRect(left, top, Math.max(right - left, 1), bottom - top);
  }

  /** @type {(colour: string, text: string, side: "left" | "right", y: number) => void} */
  label(colour, text, side, y) {
    Object.assign(this.pen, { fillStyle: this.colours[colour], globalAlpha: 1, textAlign: side === "left" ? "right" : "left" });
    this.pen.fillText(text, side === "left" ? -6 : this.width + 6, y);
  }

  /**
   * Calls `paint` for each column with the highest `value` of its instructions.
   * @param {(index: number) => number} value
   * @param {(highest: number, left: number, right: number) => void} paint
   */
  columns(value, paint) {
    const [{ start, end }, width] = [state.view, this.width];
    let [left, highest] = [0, 0];
    for (let index = start; index < end; index++) {
      const right = Math.floor(((index + 1 - start) / (end - start)) * width);
      highest = Math.max(highest, value(index));
      if (right === left) continue;
      if (highest > 0) paint(highest, left, right);
      [left, highest] = [right, 0];
    }
  }

  /** @param {File} file */
  drawPressure(file) {
    const { shader } = state;
    const [[top, bottom], steps, goal] = [BANDS[file], shader.steps[file], shader.goal(file)];
    const used = Math.max(shader.used(file), 1);
    // A step that is far above the code would flatten it.
    const ceiling = Math.min(steps.findLast((/** @type {number} */ step) => step >= used) ?? used, Math.ceil(1.5 * used));
    const y = (/** @type {number} */ count) => Math.round(bottom - ((bottom - top) * count) / ceiling);

    this.columns((index) => shader.rows[index][file], (count, left, right) => {
      this.fill(file, left, right, y(count), bottom);
      if (count > goal) this.fill("excess", left, right, y(count), y(goal));
    });
    const lines = steps.map((/** @type {number} */ count, /** @type {number} */ index) => [count, counted(index + 1, "wave")]);
    const distinct = lines.filter(([count], index) => count !== steps[index + 1] && count <= ceiling);
    const labelled = [];
    for (const [count, text] of [...distinct.filter(([count]) => count === goal), ...distinct, [used, "in use"]]) {
      if (labelled.some((other) => Math.abs(other - y(count)) < 12)) continue;
      labelled.push(y(count));
      this.fill("ink", 0, this.width, y(count), y(count) + 1, count === goal ? 0.7 : 0.25);
      this.label(count === goal ? "ink" : "faint", `${count}: ${text}`, "right", y(count));
    }
    this.label(file, `${nameOf(file)}s`, "left", bottom - 8);
  }

  drawMarks() {
    const { shader } = state;
    const deepest = shader.blocks.reduce((most, block) => Math.max(most, block.depth), 0);
    for (const name of ["loop", "spill", "wait"]) {
      const [top, bottom] = BANDS[name];
      const share = (/** @type {number} */ index) => (name === "loop" ? shader.depth(index) / (deepest || 1) : +(shader.rows[index].kind === name));
      this.fill("rule", 0, this.width, bottom - 1, bottom);
      this.columns(share, (height, left, right) => this.fill(name, left, right, bottom - height * (bottom - top), bottom));
      this.label(name, `${name}s`, "left", (top + bottom) / 2);
    }
  }

  draw() {
    const { canvas } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((size) => size * devicePixelRatio);
    const style = getComputedStyle(canvas);
    const names = ["ink", "faint", "rule", "excess", ...Object.keys(BANDS)];
    this.colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.pen = Object.assign(canvas.getContext("2d"), { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.translate(MARGIN.left, 0);

    this.drawPressure("vgprs");
    this.drawPressure("sgprs");
    this.drawMarks();
    const { start, end } = this.dragged ?? code.visible();
    const isPart = start > state.view.start || end < state.view.end;
    if (isPart) this.fill("ink", this.xOf(start), this.xOf(end), 0, canvas.clientHeight, 0.12);
    this.fill("ink", this.xOf(state.chosen + 0.5), 0, 0, canvas.clientHeight);
  }
}
