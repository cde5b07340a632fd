// The page of one trial.

const verdicts = { p: "passed", f: "failed", e: "error", b: "blocked", m: "missing", s: "skipped" };
const trialHref = (row, index) => `#trial/${index}/${encodeURIComponent(row.id)}`;
const section = (title, ...children) => el("section", el("h2", title), children);
const valuesOf = values => (values ?? []).map(v => el("p.value", el("code", v.expr), el("span.dim", " is "), el("code", el("b", v.value))));

let trialLines;
function readTrial(row, index) {
  trialLines ??= byId("trial-data").textContent.split("\n");
  const line = row.lines?.[index];
  return line === undefined ? null : JSON.parse(trialLines[line], keepDigits);
}

// A number that JavaScript would round stays as it was written, which is how JSON.stringify then gives it back.
const keepDigits = (_, value, { source }) => typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value;

function callLink(number, parked = 0) {
  return button("button.call", () => {
    const step = byId(`call-${parked}-${number}`);
    step?.scrollIntoView({ block: "center" });
    step?.focus({ preventScroll: true });
  }, `call ${number}`);
}

// The headline, and then whatever the message says beyond it.
function sentencesOf({ headline, message }) {
  headline ??= message;
  const rest = message.startsWith(headline) ? message.slice(headline.length).replace(/^[.;]?\s*/, "") : headline.endsWith(message) ? "" : message;
  return [el("p.sentence", headline), rest && el("p.detail", rest)];
}

function reasonsOf(t) {
  const styles = { bad: "failed", odd: "error", alarm: "blocked", warn: "blocked", dim: "skipped" };
  return t.reasons && el("ul.cards", t.reasons.map(r => el("li." + styles[r.tone],
    sentencesOf(r),
    el("p", el("span.badge." + styles[r.tone], r.name), " ", (r.calls ?? []).map(n => [callLink(n, r.parked), " "]),
      r.source && el("span.dim", `${r.source.file}:${r.source.line} `, r.source.text && !r.built_in && el("code", r.source.text.trim()))),
    valuesOf(r.values), r.waiver && el("p", r.waiver))));
}

function stateOf(t) {
  const rows = (list, name) => (list ?? []).map(row => el(name, code(row)));
  const side = (title, count, same, changed) => el("div", el("p.dim", `${title}: ${plural(count, "row")}`,
    count > same.length + changed.length && `, of which ${count - same.length - changed.length} are not shown`), same, changed);
  return section("State before and after", t.tables?.map(table => [el("h3", table.name), el("div.pair",
    side("Before", table.before, rows(table.same, "div.row"), rows(table.removed, "div.row.removed")),
    side("After", table.after, rows(table.same, "div.row"), rows(table.added, "div.row.added")))]) ?? el("p.dim", words.unchanged + "."));
}

function evidenceOf(t) {
  const quote = (title, text) => [el("h3", title), text && attributes(el("pre", text), { tabindex: 0 })];
  const parts = [t.input !== undefined && quote("Input", typeof t.input === "string" ? t.input : json(t.input))];
  parts.push(...(t.evidence ?? []).map(e => quote(e.title, e.text)), t.leaks && [quote(words.leaks), paragraphs(t.leaks)]);
  return section("Input, output and artifacts", parts.some(Boolean) ? parts : el("p.dim", "There were none."));
}

function decisionsOf(t) {
  const rows = (t.timeline.steps ?? []).map(step => step.call).filter(c => c?.rulings || c?.refusal).map(c => el("tr",
    el("td", callLink(c.number), " ", c.tool),
    el("td", c.refusal ? [say(c.refusal), c.message && el("p.dim", c.message)] : "not refused"),
    el("td", (c.rulings ?? []).map(r => [el("p", say(r.says)), r.condition && el("p.value", el("code", r.condition)), valuesOf(r.values)]), paragraphs(c.approvals))));
  return section("Decision log", rows.length
    ? el("table", el("thead", el("tr", ["Call", "Result", "Rules"].map(name => el("th", name)))), el("tbody", rows))
    : el("p.dim", "No policy looked at a call, and none was refused."));
}

// Links to the scenario's other trials, those that did not pass first.
function siblingsOf(row, index) {
  const indexes = Array.from(row.trials, (_, i) => i + 1).filter(i => row.trials[i - 1] !== "s"), passed = i => row.trials[i - 1] === "p";
  const rank = i => 2 * passed(i) + (row.lines?.[i] === undefined);
  const chip = i => el("span", attributes(link("a.badge." + verdicts[row.trials[i - 1]], trialHref(row, i), passed(i) ? `${i}` : `${i} ${verdicts[row.trials[i - 1]]}`), { "aria-current": i === index }));
  return indexes.length > 1 && el("div.siblings", el("span.dim", "Trials"), paged(indexes.sort((a, b) => rank(a) - rank(b)), 20, chip, el("span.chips")));
}

function missingPage(id, index, row) {
  const why = !id ? "The address names no scenario and trial."
    : row ? [el("code", id), ` has ${plural(row.trials.length, "trial")} in this run, and no trial ${index}. `, row.trials && link("a", trialHref(row, telling(row)), "Open one that it has.")]
      : ["This page has no scenario ", el("code", id), ". It may have been renamed or filtered out, or the link may be for another run.",
        leftOut > 0 && [` ${plural(leftOut, "scenario")} did not fit here: see `, el("code", "report.json"), "."]];
  return [el("header.trial", link("a.back", "#", "← Back to the report"), attributes(el("h1", "No such trial"), { tabindex: -1 })), el("p.note", why)];
}

function trialPage(row, index) {
  const t = readTrial(row, index), verdict = verdicts[row.trials[index - 1]];
  const elsewhere = () => [el("code", "trials.jsonl"), " has it all. To print it: ",
    el("code", `preflight show RUN '${row.id.replaceAll("'", "'\\''")}' --trial ${index}`)];
  const head = el("header.trial", link("a.back", "#", "← Back to the report"),
    attributes(el("h1", badge(verdict), " ", row.id), { tabindex: -1 }),
    el("p.dim", `${row.category.replaceAll("_", " ")} · trial ${index} of ${row.trials.length}`, t && [
      " · " + t.took, t.outcome && [" · outcome ", say(t.outcome)], t.usage && [" · ", say(t.usage)], t.replayed && " · from a cassette"]),
    row.description && el("p", row.description), siblingsOf(row, index));
  if (!t) return [head, el("p.note", verdict === "missing" ? "This trial did not finish." : ["This trial's detail is not in this page. ", elsewhere()])];
  return [head, t.cut && el("p.note", "This trial is very large, so its long texts and lists are cut short. ", elsewhere()), reasonsOf(t),
    (t.parked ?? []).map((line, i) => timeline(line, t.reasons, i + 1)), timeline(t.timeline, t.reasons, 0), stateOf(t), evidenceOf(t), decisionsOf(t)];
}
