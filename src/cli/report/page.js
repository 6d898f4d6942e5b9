// What is shown, and the controls that change it.

const data = JSON.parse(byId("data").textContent);
const state = {
  /** @type {Shader} */ shader: undefined,
  /** @type {Span} What the plot covers. */ view: undefined,
  chosen: 0,
  /** @type {number[]} Those of the chosen instruction. */ producers: [],
  panel: "VGPRs",
};

const plot = new Plot(byId("plot"));
const code = new List(byId("code"), () => state.shader.rows.length, instructionRow, choose);
const source = new List(byId("source"), () => data.source.length, sourceRow, (line) => chooseNext((row) => row.line === line));

function draw() {
  [code, source, plot].forEach((part) => part.draw());
}

/** @param {Span} [span] */
function zoom(span = { start: 0, end: state.shader.rows.length }) {
  state.view = span;
  byId("whole").disabled = span.end - span.start === state.shader.rows.length;
  if (state.panel === "Costs") showPanel();
  if (state.chosen < span.start || state.chosen >= span.end) choose(state.shader.peak("vgprs", span));
  else draw();
}

/** @param {number} index */
function choose(index) {
  const { rows } = state.shader;
  if (!rows.length) return draw();
  state.chosen = Math.max(0, Math.min(index, rows.length - 1));
  state.producers = state.shader.producers(state.chosen);
  if (state.chosen < state.view.start || state.chosen >= state.view.end) zoom();
  code.reveal(state.chosen);
  if (rows[state.chosen].line !== null) source.reveal(rows[state.chosen].line);
  if (state.panel.endsWith("GPRs")) showPanel();
  draw();
}

/** @type {(wanted: (row: Row) => boolean) => boolean} Goes round from the chosen instruction to the next that is wanted. */
function chooseNext(wanted) {
  const { rows } = state.shader;
  const later = rows.findIndex((row, index) => index > state.chosen && wanted(row));
  const found = later >= 0 ? later : rows.findIndex(wanted);
  if (found >= 0) choose(found);
  return found >= 0;
}

/** @param {number} index */
function show(index) {
  const shader = new Shader(data.functions[index]);
  Object.assign(state, { shader, chosen: 0, producers: [] });
  for (const kind of ["spill", "wait"]) byId(`next-${kind}`).disabled = !shader.rows.some((row) => row.kind === kind);
  showSummary(shader);
  zoom();
  showPanel();
  choose(shader.peak(shader.statistics.limited_by === "sgprs" ? "sgprs" : "vgprs"));
}

for (const kind of ["spill", "wait"]) byId(`next-${kind}`).onclick = () => chooseNext((row) => row.kind === kind);
for (const file of ["vgprs", "sgprs"]) byId(`peak-${file}`).onclick = () => choose(state.shader.peak(file, state.view));
byId("whole").onclick = () => zoom();
byId("function").onchange = () => show(byId("function").selectedIndex);
byId("search").onkeydown = (/** @type {KeyboardEvent} */ { key, target }) => {
  const has = (/** @type {Row} */ row) => row.text.includes(target.value) || !!data.source[row.line]?.includes(target.value);
  target.ariaInvalid = String(key === "Enter" && !chooseNext(has));
};
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || event.target === byId("function")) return;
  event.preventDefault();
  choose(state.chosen + step);
});

document.title = `${data.file}: rgcn report`;
Object.assign(byId("file"), { textContent: data.file.split(/[\\/]/).at(-1), title: data.file });
byId("function").append(...data.functions.map((/** @type {any} */ each) => new Option(each.statistics.function)));
show(0);
plot.describe();
