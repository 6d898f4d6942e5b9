// The head of the page: the figures, and what limits occupancy.

/** @type {(shader: Shader, file: File) => (string | Node)[]} */
function registerAdvice(shader, file) {
  const [name, goal, peak] = [nameOf(file), shader.goal(file), shader.peak(file)];
  const atPeak = link(`${shader.rows[peak]?.[file] ?? 0} are live at the peak`, () => choose(peak));
  if (goal === undefined) return [atPeak, "."];
  const over = shader.rows.filter((row) => row[file] > goal).length;
  const cause = over
    ? `, and more than ${goal} at ${counted(over, "instruction")}.`
    : "; the rest are lost to alignment, to fixed inputs and to the choice of registers.";
  return [`Another wave needs ${counted(shader.used(file) - goal, `fewer ${name}`)}: `, atPeak, cause];
}

/** @type {(shader: Shader) => (string | Node)[]} */
function advice(shader) {
  const { limited_by: limit, lds_bytes: lds } = shader.statistics;
  const verdict = (/** @type {string} */ text) => element("strong", "", `${text} `);
  switch (limit) {
    case "hardware":
      return [verdict("Nothing in the code limits occupancy."), `Every wave slot is filled, and would be with up to ${shader.steps.vgprs.at(-1)} VGPRs.`];
    case "vgprs":
    case "sgprs":
      return [verdict(`${nameOf(limit)}s limit occupancy.`), ...registerAdvice(shader, limit)];
    case "lds":
      return [verdict("LDS limits occupancy."), `Another wave needs ${grouped(lds - (shader.goal("lds") ?? 0))} fewer bytes for each workgroup.`];
    default:
      return [verdict("The workgroup size limits occupancy."), "Fewer registers would not help."];
  }
}

/** @type {(shader: Shader) => (string | Node)[]} */
function spillAdvice(shader) {
  const spills = [...shader.rows.keys()].filter((index) => shader.rows[index].kind === "spill");
  if (!spills.length) return [];
  const deepest = spills.reduce((best, index) => (shader.depth(index) > shader.depth(best) ? index : best));
  const inLoops = spills.filter((index) => shader.depth(index) > 0).length;
  const where = link(`${inLoops ? grouped(inLoops) : "none"} in loops`, () => choose(deepest));
  return [element("strong", "spill", " It spills: "), `${grouped(spills.length)} stores and reloads, `, where, "."];
}

/** @param {Shader} shader */
function showSummary(shader) {
  const { statistics } = shader;
  const most = shader.steps.vgprs.length;
  const spilled = (/** @type {number} */ count) => (count ? `, ${grouped(count)} spilled` : "");
  /** @type {(name: string, value: string, waves?: number, isLimit?: boolean) => HTMLElement} */
  const figure = (name, value, waves, isLimit) => {
    const allows = waves === undefined ? [] : [element("dd", "allows", bar(waves / most), counted(waves, "wave"))];
    return element("div", isLimit ? "limit" : "", element("dt", "", name), element("dd", "", value), ...allows);
  };
  /** @type {(name: string, value: string, resource: File | "lds") => HTMLElement} */
  const resource = (name, value, resource) => figure(name, value, shader.wavesBy(resource), statistics.limited_by === resource);
  byId("figures").replaceChildren(
    figure("Target", `${statistics.cpu}, wave${statistics.wave_size}`),
    figure("Occupancy", `${statistics.occupancy} of ${counted(most, "wave")}`),
    resource("VGPRs", statistics.vgprs + spilled(statistics.spilled_vgprs), "vgprs"),
    resource("SGPRs", statistics.sgprs + spilled(statistics.spilled_sgprs), "sgprs"),
    resource("LDS and workgroup", counted(statistics.lds_bytes, "byte"), "lds"),
    figure("Scratch per lane", counted(statistics.scratch_bytes, "byte")),
    figure("Code", `${counted(statistics.instructions, "instruction")}, ${counted(statistics.code_bytes, "byte")}`),
  );
  byId("advice").replaceChildren(...advice(shader), ...spillAdvice(shader));
}
