// Moves between the summary and a trial. The address holds which, so links and Back work.

const { rows, words } = JSON.parse(byId("matrix-data").textContent);
let place; // where the reader left the summary

function addressed() {
  const [, index, id] = location.hash.match(/^#trial\/(\d+)\/(.*)$/) ?? [];
  try {
    const name = decodeURIComponent(id), row = index && rows.find(row => row.id === name);
    return row?.trials?.[index - 1] && [row, Number(index)];
  } catch {
    return null; // a mangled address shows the summary
  }
}

function route() {
  const wanted = addressed(), summary = byId("summary"), trial = byId("trial");
  if (wanted && !summary.hidden) place = { y: scrollY, focus: document.activeElement };
  const returning = !wanted && summary.hidden;
  summary.hidden = Boolean(wanted);
  trial.hidden = !wanted;
  trial.replaceChildren();
  if (wanted) {
    fill(trial, trialPage(...wanted)).querySelector("h1").focus();
    scrollTo(0, 0);
  } else if (returning) {
    place.focus?.focus();
    scrollTo(0, place.y);
  }
}

addEventListener("hashchange", route);
addEventListener("keydown", event => {
  if (event.key === "Escape" && !byId("trial").hidden) location.hash = "";
  if (event.key === "/" && !byId("summary").hidden && !event.target.matches("input")) {
    event.preventDefault();
    byId("search").focus();
  }
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach(details => { details.open = true; }));
drawMatrix(rows);
route();
