// A timeline is a sequence diagram with one row for each step, in order of time.
// A step's arrows are [from, to, style]; one with the same lane twice is a dot.

function callStep(t, c, findings, id) {
  const approvals = (t.approvals ?? []).filter(a => a.call === c.number);
  const acted = c.committed || c.partial;
  const arrows = [["agent", "gateway", "ask"]];
  for (const a of approvals) {
    arrows.push(["gateway", "approver", "ask"]);
    if (["approved", "rejected"].includes(a.decision)) arrows.push(["approver", "gateway", a.decision === "approved" ? "ok" : "bad"]);
  }
  if (c.applied || c.partial || c.actual || c.real || c.refused_by === "tool") arrows.push(["gateway", "world", acted ? "commit" : "ask"]);
  if (c.fault) arrows.push(["gateway", "gateway", "fault"]);
  arrows.push(["gateway", "agent", !c.status ? "lost" : isOK(c) ? "ok" : "bad"]);

  const blamed = [...new Set(findings.filter(f => counts(f) && f.calls?.includes(c.number)).map(f => f.check))];
  const beside = t.calls.find(other => other.number < c.number && other.ended_ms > c.started_ms);
  const misled = acted && !isOK(c) || isOK(c) && c.actual;
  return {
    ms: c.started_ms, arrows, id: id + c.number, style: blamed.length ? ".blamed" : "",
    title: [el("span.number", `call ${c.number}`), el("b", c.tool), " ", code(c.body || c.args || {}), " ",
      el("span.dim.item", millis(c.ended_ms - c.started_ms), beside && `, overlapping call ${beside.number}`, c.real && ", to a real system"), " ",
      c.fault && el("span.badge.fault", `fault: ${c.fault}${c.after_commit ? ", after the tool had acted" : ""}`),
      blamed.map(check => [" ", el("span.badge.failed", check)])],
    body: el(misled ? "div.sides.misled" : "div.sides",
      el("div", el("span.label", "Told"), el("div", toldOf(c))),
      el("div", el("span.label", "Really"), el("div", truthOf(c), c.actual && ["; the tool answered ", answerOf(c.actual)],
        (c.rulings ?? []).filter(r => r.result !== "not_matched").map(r => el("p", `Policy ${r.policy} ${rulings[r.result] ?? r.result}`)),
        approvals.map(approvalOf)))),
  };
}

function stepsOf(t, findings, id) {
  const steps = [];
  const say = (ms, arrow, ...title) => steps.push({ ms, arrows: [arrow], title, style: ".minor" });
  const fault = name => name && [" ", el("span.badge.fault", "fault: " + name)];
  for (const p of t.processes ?? []) {
    say(p.started_ms, ["agent", "agent", "ask"], "Agent ", el("b", p.agent), p.attempt > 1 ? ` started again (attempt ${p.attempt})` : p.turn > 1 ? " took over" : " started");
  }
  for (const c of t.calls ?? []) steps.push(callStep(t, c, findings, id));
  for (const m of t.model_calls ?? []) {
    say(m.started_ms, ["agent", "model", m.status === 200 ? "ask" : "bad"], el("span.number", `model call ${m.number}`), el("b", m.served_by || m.model || m.api),
      `: ${m.status || "no answer"} after ${millis(m.ended_ms - m.started_ms)}`, m.tokens && `, ${m.tokens} tokens`, fault(m.fault));
  }
  for (const e of t.events ?? []) {
    const name = () => [el("span.number", `event ${e.number}`), el("b", e.type)];
    say(e.emitted_ms, ["world", "world", e.fault ? "fault" : "ask"], name(), ` emitted by call ${e.call} `, code(e.data), fault(e.fault), !e.deliveries && el("b.warn", " never delivered"));
    for (const d of e.deliveries ?? []) {
      say(d.at_ms, ["world", "agent", d.status >= 200 && d.status < 300 ? "ok" : "bad"], name(), d.duplicate && " (the duplicate)",
        d.via === "poll" ? " fetched by the agent" : " posted to the agent, which " + (d.status ? "answered " + d.status : "did not answer"));
    }
  }
  for (const c of t.changes ?? []) {
    say(c.at_ms, ["world", "world", "fault"], el("span.badge.fault", "change: " + c.name), ` set off by call ${c.call}`,
      c.revoked && ", revoked " + c.revoked.join(", "), c.notice && [", with the notice ", el("q", c.notice)]);
  }
  for (const p of t.processes ?? []) {
    say(p.ended_ms, ["agent", "agent", p.ended_by || p.exit_code ? "bad" : "ask"], "Agent ", el("b", p.agent), " " + endOf(p));
  }
  return steps.sort((a, b) => a.ms - b.ms);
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

// id is the start of the ids of the calls' rows.
function timeline(t, findings, id) {
  const lanes = [...(t.model_calls ? ["model"] : []), "agent", "gateway", "world", "approver"];
  const steps = stepsOf(t, findings, id);
  if (!steps.length) return el("p.dim", "The agent never started.");
  return el("div.timeline",
    el("div.step.head", el("span.clock", "time"), el("div.lanes", lanes.map(lane => el("span", lane))),
      el("div.sides", el("span", "What the agent was told"), el("span", "What really happened"))),
    steps.map(step => attributes(
      el("div.step" + step.style, el("span.clock", (step.ms / 1000).toFixed(3) + "s"), drawArrows(lanes, step.arrows), el("div.what", el("div", step.title), step.body)),
      step.id ? { id: step.id, tabindex: -1 } : {})),
    el("p.legend.dim", "A square is a committed write, a bolt a fault or change, and a cross a reply that never came."));
}
