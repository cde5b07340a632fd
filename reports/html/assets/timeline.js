// A timeline is a sequence diagram with one row for each step, in order of time.
// A step's arrows are [from, to, style]; one with the same lane twice is a dot.

// Draws a phrase of the story package, which has all the wording.
const tones = { strong: "b", good: "b.good", warn: "b.warn", alarm: "b.warn", bad: "b.warn", odd: "b.warn", dim: "span.dim", number: "span.dim" };
const say = phrase => (phrase ?? []).map(span => !Array.isArray(span) ? span : span[0] === "data" ? code(span[1]) : el(tones[span[0]], span[1]));
const paragraphs = phrases => (phrases ?? []).map(phrase => el("p", say(phrase)));


function stepRow(step, style, lanes, title, body) {
  return el("div.step" + style, el("span.clock", (step.ms / 1000).toFixed(3) + "s"), drawArrows(lanes, step.arrows), el("div.what", el("div", title), body));
}

function callRow(step, lanes, reasons, id) {
  const c = step.call;
  const blamed = [...new Set(reasons.filter(r => r.blames && r.calls?.includes(c.number)).map(r => r.name))];
  const title = [el("span.number", `call ${c.number}`), el("b", c.tool), " ", say(step.says), " ",
    el("span.dim.item", step.took, c.overlaps && `, overlapping call ${c.overlaps}`, c.sent && ", " + c.sent), " ",
    c.fault && el("span.badge.fault", "fault: ", say(c.fault)), c.misled && [" ", el("span.badge.fault", say(c.misled))], blamed.map(check => [" ", el("span.badge.failed", check)])];
  const body = el(c.misled ? "div.sides.misled" : "div.sides",
    el("div", el("span.label", "Told"), el("div", say(c.told), c.notice && el("p", el("b.warn", "notice"), " " + c.notice))),
    el("div", el("span.label", "Really"), el("div", c.truth ? say(c.truth) : el("span.dim", "ran, as told"),
      paragraphs(c.rulings?.filter(r => r.applied).map(r => ["Policy ", ...r.says])), paragraphs(c.approvals))));
  return attributes(stepRow(step, blamed.length ? ".blamed" : "", lanes, title, body), { id: id + c.number, tabindex: -1 });
}

function drawArrows(lanes, arrows) {
  const at = lane => (lanes.indexOf(lane) + 0.5) * 100 / lanes.length;
  const mark = (x, y, d) => svg("svg", { x: x + "%", y }, svg("path", { d }));
  const dot = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", bolt = "M3-9L-6 2H-1L-3 9L6-2H1Z", cross = "M-4-4L4 4M-4 4L4-4";
  const drawn = arrows.map(([from, to, style], i) => {
    const y = 18 + 13 * i, x1 = at(from), x2 = style === "lost" ? (x1 + at(to)) / 2 : at(to);
    if (from === to) return svg("g", { class: style }, mark(x1, y, style === "fault" ? bolt : dot));
    const head = style === "lost" ? cross : style === "commit" ? "M-12-3.5L-5 0L-12 3.5ZM-5-5H5V5H-5Z" : x2 > x1 ? "M-7-3.5L0 0L-7 3.5Z" : "M7-3.5L0 0L7 3.5Z";
    return svg("g", { class: style }, svg("line", { x1: x1 + "%", x2: x2 + "%", y1: y, y2: y }), mark(x2, y, head));
  });
  return svg("svg", { height: 21 + 13 * arrows.length, "aria-hidden": "true" },
    lanes.map(lane => svg("line", { class: "life", x1: at(lane) + "%", x2: at(lane) + "%", y1: 0, y2: "100%" })), drawn);
}

// parked counts the earlier executions from 1, and is 0 for the trial itself.
function timeline(line, allReasons, parked) {
  if (line.empty) return section(line.title, el("p.dim", line.empty));
  const lanes = [...(line.user ? ["user"] : []), ...(line.model ? ["model"] : []), "agent", "gateway", "world", "approver"];
  const reasons = (allReasons ?? []).filter(r => (r.parked ?? 0) === parked);
  return section(line.title, el("div.timeline",
    el("div.step.head", el("span.clock", "time"), el("div.lanes", lanes.map(lane => el("span", lane))),
      el("div.sides", el("span", "What the agent was told"), el("span", "What really happened"))),
    line.steps.map(step => step.call ? callRow(step, lanes, reasons, `call-${parked}-`)
      : stepRow(step, ".minor", lanes, [say(step.says), step.took && [" ", el("span.dim.item", step.took)]])),
    el("p.legend.dim", "A square is a committed write, a bolt a fault or change, and a cross a reply that never came.")));
}
