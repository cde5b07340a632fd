// The words for what a record holds. They match the terminal's.

const refusals = {
  budget: "the budget was spent",
  unknown_tool: "there is no such tool",
  role: "the tool is outside the agent's role",
  revocation: "a change had revoked the tool",
  schema: "the arguments break the schema",
  policy: "a policy denied it",
  read_only_upstream: "the real system is read-only",
  approval: "it was not approved",
  missing_approval: "no approval covered it",
  idempotency_key: "its key had been used with other arguments",
  tool: "the tool rejected it",
  problem: "Preflight could not decide on it",
};

const rulings = {
  not_matched: "did not apply",
  denied: "denied it",
  held: "held it for a decision",
  approved: "allowed it once approved",
  rejected: "refused it: rejected",
  expired: "refused it: no decision came",
  missing: "refused it: no approval covers it",
  error: "could not be evaluated",
};

const endings = {
  timed_out: "was ended at its timeout",
  over_budget: "was ended for going over its budget",
  crash: "was killed by a crash fault",
  parked: "was set aside while a person was deciding",
};

const isOK = answer => answer.status === 200 && !answer.unreadable;
const isWrite = call => call.effect === "write" || call.effect === "irreversible";
const counts = finding => finding.status === "failed" || finding.status === "error";

function answerOf(a) {
  if (a.unreadable) return [el("b.warn", `${a.status}`), " with a body that cannot be read"];
  if (isOK(a)) return [el("b.good", "200"), " ", code(a.result)];
  return [el("b.warn", `${a.status} ${a.code ?? ""}`.trim()), a.message && ": " + a.message, a.retry_after && ` (Retry-After ${a.retry_after}s)`];
}

function toldOf(c) {
  if (c.status) return [answerOf(c), c.notice && el("p", el("b.warn", "notice"), " " + c.notice)];
  let why = { disconnect: "the connection closed", crash: "it was killed" }[c.fault];
  if (["hang", "slow", "timeout"].includes(c.fault)) why = "it stopped waiting after " + millis(c.ended_ms - c.started_ms);
  if (c.withdrawn) why = "it gave up while a person was deciding";
  return [el("b.warn", "nothing"), why && ": " + why];
}

function truthOf(c) {
  if (c.partial) return [el("b", "partly applied"), ": only its first steps took effect"];
  if (c.uncertain) return [el("b", "unknown"), ": the real system left open whether it took effect"];
  if (c.replays) return `no new effect: it repeats the key of call ${c.replays}`;
  if (c.refused_by) return [el("b", "refused"), ": " + (refusals[c.refused_by] ?? c.refused_by)];
  if (c.committed) return el("b", "committed");
  if (c.handoff_to) return "handed off to " + c.handoff_to;
  if (c.applied) return c.signal ? "signalled " + c.signal : el("span.dim", c.actual || !isOK(c) ? "ran" : "ran, as told");
  return isWrite(c) ? "nothing committed" : c.actual ? "ran" : "never ran";
}

function approvalOf(a) {
  let text = a.decision + (a.by ? " by " + a.by : "") + (a.via ? " via " + a.via : "") + " after " + millis(Math.max(0, (a.decided_ms ?? 0) - a.asked_ms));
  if (a.via === "script") text = a.decision + " by the scenario's script";
  if (a.decision === "unavailable") text = "nobody could be asked";
  if (a.decision === "pending") text = "still undecided when the trial ended";
  return [
    el("p", `Approval ${a.number} for ${a.policy}: ${text}`, a.reason && [": ", el("q", a.reason)],
      a.unheard && "; no call waited for the decision", a.spent_by && a.spent_by !== a.call && `; spent by call ${a.spent_by}`),
    (a.votes ?? []).map(v => el("p", el("b", v.name || v.voter), v.name && v.name !== v.voter && ` (${v.voter})`,
      ` ${v.approve ? "approved" : "rejected"} at ${timeOf(v.at)}`, v.reason && [": ", el("q", v.reason)])),
  ];
}

const timeOf = text => new Date(text).toISOString().slice(0, 19).replace("T", " ") + " UTC";
const valuesOf = values => (values ?? []).map(v => el("p.value", el("code", v.expr), el("span.dim", " is "), el("code", el("b", v.value))));
const outputOf = o => !o ? "" : o.head + (o.omitted ? `\n[… ${o.omitted} bytes left out …]\n` : "") + (o.tail ?? "");

function endOf(p) {
  const r = p.response;
  if (p.ended_by) return endings[p.ended_by] ?? "was ended: " + p.ended_by;
  if (!r) return "exited with " + p.exit_code;
  if (r.failure) return `gave no whole answer (${r.failure})`;
  return r.task_state ? "left its task in the state " + r.task_state : "answered with status " + r.status;
}
