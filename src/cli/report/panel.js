// The tables beside the lists.

const MOST_TABLE_ROWS = 300;

/** @type {(text: string) => HTMLElement} */
const note = (text) => element("p", "note", text);
/** @type {(line: number) => string} */
const quoted = (line) => `${line + 1}: ${data.source[line].trim().slice(0, 200)}`;

/** @type {(registers: number[]) => string} Such as `v0 v[4:7]`. */
function registerNames(registers) {
  const firsts = registers.filter((register) => !registers.includes(register - 1));
  return firsts.map((first) => {
    let last = first;
    while (registers.includes(last + 1)) last++;
    const [letter, from, to] = [fileOf(first)[0], first % FIRST_VGPR, last % FIRST_VGPR];
    return from === to ? `${letter}${from}` : `${letter}[${from}:${to}]`;
  }).join(" ");
}

/** @type {(shader: Shader, file: File) => Node[]} The values at the chosen instruction, by where they come from. */
function liveValues(shader, file) {
  const { chosen } = state;
  const live = shader.liveAt(chosen).filter((register) => fileOf(register) === file).map((register) => {
    const origin = shader.origin(register, chosen);
    const row = shader.rows[origin];
    const from = !row ? "an input" : row.kind === "spill" ? "a reload" : row.line === null ? "a constant or a mask" : quoted(row.line);
    const next = shader.reader(register, chosen) ?? shader.rows.length;
    return { register, origin, from, idle: Math.abs(next - chosen) };
  });
  const groups = [...Map.groupBy(live, (value) => value.from)].map(([from, values]) => {
    const [{ origin }] = values;
    const registers = element("span", "registers", registerNames(values.map((value) => value.register)));
    registers.title = registers.textContent;
    const idle = Math.min(...values.map((value) => value.idle));
    return { cells: [values.length, registers, idle, from], action: origin === undefined ? undefined : () => choose(origin) };
  });
  groups.sort((a, b) => b.cells[0] * b.cells[2] - a.cells[0] * a.cells[2]);
  return [
    note(`${counted(live.length, nameOf(file))} live before the chosen instruction. Idle is the distance to the next use.`),
    table(["#", "Registers", "Idle", "Made by"], groups),
  ];
}

/** @type {(shader: Shader) => Node[]} */
function loops(shader) {
  const rows = shader.loops().map((loop) => {
    const body = shader.rows.slice(loop.start, loop.end);
    const marked = (/** @type {string} */ kind) => body.filter((row) => row.kind === kind).length;
    const peak = shader.peak("vgprs", loop);
    const name = `${" ".repeat(shader.blocks[loop.header].depth - 1)}BB${loop.header}`;
    return { cells: [name, body.length, shader.rows[peak].vgprs, marked("spill"), marked("wait")], action: () => (zoom(loop), choose(peak)) };
  });
  return rows.length ? [table(["Loop", "Length", "VGPRs", "Spills", "Waits"], rows)] : [note("There are no loops.")];
}

/** @type {(shader: Shader) => Node[]} */
function waits(shader) {
  const all = [...shader.rows.keys()].filter((index) => shader.rows[index].kind === "wait").flatMap((index) => {
    const loads = shader.producers(index).filter((load) => load < index);
    return loads.length ? [{ index, load: Math.max(...loads), depth: shader.depth(index) }] : [];
  });
  all.sort((a, b) => b.depth - a.depth || a.index - a.load - (b.index - b.load));
  const rows = all.slice(0, MOST_TABLE_ROWS).map(({ index, load, depth }) => {
    return { cells: [depth, index - load - 1, shader.rows[load].text], action: () => choose(index) };
  });
  if (!rows.length) return [note("No instruction waits for a load.")];
  return [note("Loads that are waited for, with the instructions in between. The least hidden in the deepest loops come first."), table(["Loops", "Between", "Load"], rows)];
}

/** @type {(shader: Shader) => Node[]} */
function costs(shader) {
  const rows = shader.rows.slice(state.view.start, state.view.end);
  /** @type {(key: (row: Row) => any) => [any, Row[]][]} */
  const ranked = (key) => [...Map.groupBy(rows, key)].sort((a, b) => b[1].length - a[1].length);
  const units = ranked((row) => (row.kind ? `${row.kind}s` : row.unit));
  const lines = ranked((row) => row.line).filter(([line]) => line !== null).slice(0, MOST_TABLE_ROWS);
  return [
    note(`The ${counted(rows.length, "instruction")} in the plot, by kind and by line of IR.`),
    table(["Count", "Kind", ""], units.map(([unit, made]) => ({ cells: [made.length, unit, bar(made.length / rows.length)] }))),
    table(["Count", "Line"], lines.map(([line, made]) => ({ cells: [made.length, quoted(line)], action: () => choose(shader.rows.indexOf(made[0])) }))),
  ];
}

/** @type {Record<string, (shader: Shader) => Node[]>} */
const PANELS = {
  VGPRs: (shader) => liveValues(shader, "vgprs"),
  SGPRs: (shader) => liveValues(shader, "sgprs"),
  Loops: loops,
  Waits: waits,
  Costs: costs,
};

function showPanel() {
  const tab = (/** @type {string} */ name) => {
    const button = link(name, () => ((state.panel = name), showPanel(), (byId("panel").scrollTop = 0)));
    return Object.assign(button, { role: "tab", ariaSelected: String(name === state.panel) });
  };
  byId("tabs").replaceChildren(...Object.keys(PANELS).map(tab));
  byId("panel").replaceChildren(...(state.shader.rows.length ? PANELS[state.panel](state.shader) : []));
}
