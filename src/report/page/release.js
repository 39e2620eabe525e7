// For each project and version, its packages by platform and Python.

// Wheels for one system share a row, though each Python may ask for another version of it.
const systemOf = (entry) => legend.systems[report.packages.indexOf(entry)].join(", ") || entry.format;
const pythonOf = (entry) =>
  [entry.pythons.join("."), entry.abis.join(".")].filter((tag, i, tags) => tag && tag !== tags[i - 1]).join("-") ||
  "any";

function standingOf(outcomes) {
  const count = (severity) =>
    outcomes.filter((outcome) => outcome.status === "failed" && outcome.severity === severity).length;
  if (outcomes.some((outcome) => outcome.incomplete)) return badge("incomplete");
  const severity = ["error", "warning"].find(count);
  if (severity) return badge(severity, countOf(count(severity), severity));
  return outcomes.some((outcome) => outcome.status === "passed") ? badge("passed") : badge("skipped", "not judged");
}

function drawStanding(subject, outcomes, label) {
  const open = () => {
    choice.subject = outcomes.length ? subject : "";
    location.hash = "findings";
  };
  return attributesOf(linkButton(open, standingOf(outcomes), " ", label), { title: subject });
}

function drawMatrix(entries, outcomes) {
  const pythons = [...new Set(entries.map(pythonOf))].sort(naturally);
  const drawCell = (cell) =>
    html(
      "td",
      {},
      cell
        ? cell.map(({ file, size, platforms }) =>
            drawStanding(file, outcomes.get(file) ?? [], [formatSize(size), html("small", {}, platforms[0])]),
          )
        : faint("none"),
    );
  const rows = [...groupBy(entries, systemOf)]
    .sort(([a], [b]) => naturally(a, b))
    .map(([platform, row]) => {
      const cells = groupBy(row, pythonOf);
      return html(
        "tr",
        {},
        html("th", {}, platform),
        pythons.map((python) => drawCell(cells.get(python))),
      );
    });
  const heading = html(
    "tr",
    {},
    html("th", {}),
    pythons.map((python) => html("th", {}, python)),
  );
  return html("div", { class: "scroll" }, html("table", { class: "matrix" }, heading, rows));
}

function releaseView(main) {
  const outcomes = groupBy(report.outcomes, subjectOf);
  for (const [subject, group] of outcomes) {
    if (group[0].package === null) add(main, html("p", {}, drawStanding(subject, group, `${subject}, as a whole`)));
  }
  for (const [title, entries] of groupBy(
    report.packages,
    (entry) => `${entry.name ?? entry.file} ${entry.version ?? ""}`,
  )) {
    add(main, html("h2", {}, title), drawMatrix(entries, outcomes));
  }
}
