// Moves between the summary and a trial. The address holds which, so links and Back work.

const { rows, words, texts, left_out: leftOut } = JSON.parse(byId("matrix-data").textContent);
let place; // where the reader left the summary

// Returns the page that the address asks for, or null for the summary.
function addressed() {
  if (!location.hash.startsWith("#trial/")) return null;
  const [, index, encoded = ""] = location.hash.match(/^#trial\/(\d+)\/(.*)$/) ?? [];
  let id;
  try {
    id = decodeURIComponent(encoded);
  } catch {
    return missingPage();
  }
  const row = rows.find(row => row.id === id);
  return row?.trials[index - 1] ? trialPage(row, Number(index)) : missingPage(id, index, row);
}

function route() {
  const wanted = addressed(), summary = byId("summary"), trial = byId("trial");
  if (wanted && !summary.hidden) place = { y: scrollY, focus: document.activeElement };
  const returning = !wanted && summary.hidden;
  summary.hidden = Boolean(wanted);
  trial.hidden = !wanted;
  trial.replaceChildren();
  if (wanted) {
    fill(trial, wanted).querySelector("h1").focus();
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
