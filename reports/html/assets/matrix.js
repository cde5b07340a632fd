// The list of scenarios, with its search and filters.

const categories = ["happy_path", "failure", "retry", "permission", "handoff", "plan_invalidation"];

// The trial that a scenario opens on: one that shows its verdict, and is in the page if any is.
function telling(row) {
  const letter = row.verdict[0], kept = Object.keys(row.lines ?? {}).map(Number);
  return kept.find(i => row.trials[i - 1] === letter) ?? (row.trials.indexOf(letter) + 1 || kept[0] || 1);
}

function scenarioRow(row) {
  const n = row.trials.replaceAll("s", "").length;
  return el("li." + row.verdict, badge(row.verdict),
    el("div", n ? link("a", trialHref(row, telling(row)), row.id) : row.id,
      row.flaky && [" ", el("span.badge.blocked", "flaky")], row.waived && [" ", el("span.badge.blocked", "waived")],
      (row.tags ?? []).map(tag => [" ", el("span.chip", tag)])),
    el("div.dim", row.headline && el("p", texts[row.headline]), row.checks ? el("code", row.checks.join(", ")) : row.reason || row.description),
    el("span.dim.tally", n && `${row.passed} of ${n} passed`));
}

function drawMatrix(rows) {
  const select = (id, label, values) => attributes(el("select", attributes(el("option", "Every " + label), { value: "" }),
    values.map(value => attributes(el("option", value.replaceAll("_", " ")), { value }))), { id, "aria-label": "Filter by " + label });
  const present = categories.filter(name => rows.some(row => row.category === name));
  const search = attributes(el("input"), { id: "search", type: "search", placeholder: "Search scenarios, categories, tools and failures ( / )", "aria-label": "Search scenarios" });
  const verdict = select("by-verdict", "verdict", [...new Set(rows.map(row => row.verdict)), ...["flaky", "waived"].filter(mark => rows.some(row => row[mark]))]);
  const category = select("by-category", "category", present);
  const status = attributes(el("span.dim"), { id: "matches", role: "status" }), list = el("div");

  function draw() {
    const wanted = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const textOf = row => row.text ??= [row.id, row.category, row.category.replaceAll("_", " "), row.description, row.reason, row.tags, row.checks,
      row.texts?.map(i => texts[i])].join(" ").toLowerCase();
    const found = rows.filter(row => (!verdict.value || row.verdict === verdict.value || row[verdict.value]) &&
      (!category.value || row.category === category.value) && wanted.every(word => textOf(row).includes(word)));
    status.textContent = `${found.length} of ${plural(rows.length, "scenario")}`;
    list.replaceChildren();
    for (const name of present) {
      const own = found.filter(row => row.category === name);
      if (own.length) fill(list, el("h3.category", name.replaceAll("_", " ")), paged(own, 30, scenarioRow, el("ul.scenarios")));
    }
  }
  // The filters are in the address's query, which outlasts a reload and a visit to a trial.
  for (const [name, control] of Object.entries({ search, verdict, category })) {
    control.value = new URLSearchParams(location.search).get(name) ?? "";
    if (control.selectedIndex < 0) control.value = ""; // a choice that this run lacks
    control.addEventListener("input", () => {
      draw();
      const address = new URL(location);
      if (control.value) address.searchParams.set(name, control.value);
      else address.searchParams.delete(name);
      history.replaceState(null, "", address);
    });
  }
  fill(byId("matrix"), el("div.filters", search, verdict, category, status), list);
  draw();
}
