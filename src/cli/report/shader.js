// What can be worked out about one function from its annotated instructions.

/**
 * @typedef {{text: string, block: number, line: number | null, vgprs: number, sgprs: number,
 *            kind: "" | "spill" | "wait", unit: string, reads: number[], writes: number[]}} Row
 * @typedef {{successors: number[], predecessors: number[], depth: number, liveOut: number[],
 *            start: number, end: number, lastWrites: Map<number, number>}} Block
 * @typedef {"vgprs" | "sgprs"} File
 * @typedef {{start: number, end: number}} Span Instructions, up to but not including `end`.
 */

const FIRST_VGPR = 256;
/** How many copies a value is followed back through. */
const MOST_COPIES = 16;

/** @type {(register: number) => File} */
const fileOf = (register) => (register >= FIRST_VGPR ? "vgprs" : "sgprs");
/** @type {(file: File) => string} */
const nameOf = (file) => (file === "vgprs" ? "VGPR" : "SGPR");

class Shader {
  /** @param {any} written One function of the page's data. */
  constructor({ statistics, steps, extraSgprs, blocks, rows }) {
    Object.assign(this, { statistics, steps, extraSgprs });
    /** @type {Row[]} */
    this.rows = rows.map((/** @type {any[]} */ [text, block, line, vgprs, sgprs, kind, unit, reads, writes]) => {
      return { text, block, line, vgprs, sgprs, kind, unit, reads, writes };
    });
    /** @type {Block[]} */
    this.blocks = blocks.map((/** @type {object} */ block) => ({ ...block, predecessors: [], lastWrites: new Map() }));
    /** @type {Map<number | null, number[]>} The instructions that were made from each line. */
    this.made = Map.groupBy(this.rows.keys(), (index) => this.rows[index].line);

    let index = 0;
    this.blocks.forEach((block, number) => {
      block.successors.forEach((next) => this.blocks[next].predecessors.push(number));
      for (block.start = index; this.rows[index]?.block === number; index++) {
        this.rows[index].writes.forEach((register) => block.lastWrites.set(register, index));
      }
      block.end = index;
    });
  }

  /** @type {(index: number) => number} */
  depth(index) {
    return this.blocks[this.rows[index].block].depth;
  }

  /** @type {(file: File, span?: Span) => number} The first instruction with the most live. */
  peak(file, { start, end } = { start: 0, end: this.rows.length }) {
    let best = start;
    for (let index = start; index < end; index++) {
      if (this.rows[index][file] > this.rows[best][file]) best = index;
    }
    return best;
  }

  /** @type {(resource: File | "lds") => number} How much it takes, as its steps count it. */
  used(resource) {
    const { vgprs, sgprs, lds_bytes } = this.statistics;
    return { vgprs, sgprs: sgprs - this.extraSgprs, lds: lds_bytes }[resource];
  }

  /** @type {(resource: File | "lds") => number} How many waves this resource alone would allow. */
  wavesBy(resource) {
    return this.steps[resource].filter((/** @type {number} */ step) => step >= this.used(resource)).length;
  }

  /** @type {(resource: File | "lds") => number | undefined} The most that allows another wave, if it has to shrink. */
  goal(resource) {
    const step = this.steps[resource][this.statistics.occupancy];
    return step < this.used(resource) ? step : undefined;
  }

  /** @returns {(Span & {header: number})[]} */
  loops() {
    return this.blocks.flatMap((block, header) => {
      const latch = block.predecessors.reduce((last, other) => Math.max(last, other), -1);
      const isLoop = latch >= header && block.depth > 0;
      return isLoop ? [{ header, start: block.start, end: this.blocks[latch].end }] : [];
    });
  }

  /** @type {(index: number) => number[]} The registers that hold a value just before an instruction. */
  liveAt(index) {
    const block = this.blocks[this.rows[index].block];
    const live = new Set(block.liveOut);
    for (const row of this.rows.slice(index, block.end).reverse()) {
      row.writes.forEach((register) => live.delete(register));
      row.reads.forEach((register) => live.add(register));
    }
    return [...live].sort((a, b) => a - b);
  }

  /** @type {(register: number, index: number) => number | undefined} The nearest write that reaches an instruction. */
  writer(register, index) {
    const own = this.blocks[this.rows[index].block];
    for (let earlier = index - 1; earlier >= own.start; earlier--) {
      if (this.rows[earlier].writes.includes(register)) return earlier;
    }
    const search = (/** @type {boolean} */ goesRoundLoops) => {
      const reached = new Set([this.rows[index].block]);
      for (const later of reached) {
        for (const number of this.blocks[later].predecessors.filter((number) => goesRoundLoops || number < later)) {
          const write = this.blocks[number].lastWrites.get(register);
          if (write !== undefined) return write;
          reached.add(number);
        }
      }
    };
    // A loop's variable is traced to its first value, if it has one.
    return search(false) ?? search(true);
  }

  /** @type {(register: number, index: number) => number | undefined} The same, looking through copies. */
  origin(register, index) {
    let write = this.writer(register, index);
    for (let copies = 0; write !== undefined && copies < MOST_COPIES; copies++) {
      const { text, reads, writes } = this.rows[write];
      if (!/^[sv]_mov_b(32|64)(_e32)? /.test(text) || reads.length !== writes.length) break;
      register = reads[writes.indexOf(register)];
      write = this.writer(register, write);
    }
    return write;
  }

  /** @type {(register: number, index: number) => number | undefined} The next read in the listing, or on the way round a loop. */
  reader(register, index) {
    const reached = new Set();
    const starts = [index];
    for (const start of starts) {
      const block = this.blocks[this.rows[start].block];
      let at = start;
      while (at < block.end && !this.rows[at].reads.includes(register) && !this.rows[at].writes.includes(register)) at++;
      if (at < block.end && this.rows[at].reads.includes(register)) return at;
      const onward = at < block.end ? [] : [...block.successors];
      for (const number of onward) {
        const next = this.blocks[number];
        if (reached.has(number)) continue;
        reached.add(number);
        if (next.start < next.end) starts.push(next.start);
        else onward.push(...next.successors);
      }
    }
  }

  /** @type {(index: number) => number[]} What made an instruction's sources; for a wait, the loads that the next instruction needs. */
  producers(index) {
    const isWait = this.rows[index].kind === "wait";
    let user = index;
    while (isWait && this.rows[user + 1] && this.rows[user].unit === "control") user++;
    const writers = new Set(this.rows[user].reads.map((register) => this.writer(register, user)));
    return [...writers].filter((at) => at !== undefined && (!isWait || /memory|LDS/.test(this.rows[at].unit)));
  }
}
