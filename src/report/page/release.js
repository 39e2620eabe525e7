// For each project and version, its packages by platform and Python.

const legendOf = (entry) => legend.packages[report.packages.indexOf(entry)];

// Wheels for one system share a row, though each Python may ask for another version of it.
const systemOf = (entry) => legendOf(entry).systems.join(", ") || entry.format;
const pythonOf = (entry) =>
  [entry.pythons.join("."), entry.abis.join(".")].filter((tag, i, tags) => tag && tag !== tags[i - 1]).join("-") ||
  "any";

function standingOf(outcomes) {
  const count = (severity) =>
    outcomes.filter((outcome) =>
      outcome.findings.some(({ values }) => values.some((value) => kindOf(value) === severity)),
    ).length;
  if (outcomes.some((outcome) => outcome.incomplete)) return badge("incomplete");
  const severity = ["error", "warning"].find(count);
  if (severity) return badge(severity, countOf(count(severity), severity));
  return outcomes.some(({ status }) => status === "passed" || status === "failed")
    ? badge("passed")
    : badge("skipped", "not judged");
}

function drawStanding(subject, outcomes, label) {
  const open = () => showFindings({ subject: outcomes.length ? subject : "" });
  return attributesOf(linkButton(open, standingOf(outcomes), " ", label), { title: subject });
}

// The columns are the Pythons that wheels are built for one by one. A wheel stands under each that installs it, whatever
// its tag, and gets a column of its own only if none does. A package that names no Python stands under all.
function columnsOfRelease(entries) {
  const built = new Set(entries.flatMap((entry) => legendOf(entry)["built-for"]));
  const own = new Map(
    entries.map((entry) => {
      const served = legendOf(entry)["installs-on"].filter((python) => built.has(python));
      return [entry, served.length || !entry.pythons.length ? served : [pythonOf(entry)]];
    }),
  );
  const pythons = [...new Set([...own.values()].flat())].sort(naturally);
  const serves = (entry, python) => !own.get(entry).length || own.get(entry).includes(python);
  return [pythons.length ? pythons : ["any"], serves];
}

function drawMatrix(entries, outcomes) {
  const [pythons, serves] = columnsOfRelease(entries);
  const drawEntry = (entry) =>
    drawStanding(entry.file, outcomes.get(entry.file) ?? [], [
      formatSize(entry.size),
      html("small", {}, [entry.pythons.join("."), entry.abis.join("."), entry.platforms[0]].filter(Boolean).join("-")),
    ]);
  function drawRow([system, row]) {
    const cells = [];
    for (const python of pythons) {
      const here = row.filter((entry) => serves(entry, python));
      const last = cells.at(-1);
      if (here.length && here.length === last?.here.length && here.every((entry, i) => entry === last.here[i]))
        ++last.span;
      else cells.push({ here, span: 1 });
    }
    const drawCell = ({ here, span }) =>
      html("td", { colspan: span }, here.length ? here.map(drawEntry) : faint("none"));
    return html("tr", {}, html("th", {}, system), cells.map(drawCell));
  }
  const rows = [...groupBy(entries, systemOf)].sort(([a], [b]) => naturally(a, b)).map(drawRow);
  const heading = html(
    "tr",
    {},
    ["", ...pythons].map((python) => html("th", {}, python)),
  );
  return html("div", { class: "scroll" }, html("table", { class: "matrix" }, heading, rows));
}

function releaseView(main) {
  const outcomes = groupBy(report.outcomes, subjectOf);
  for (const [subject, group] of outcomes) {
    if (group[0].package === null && group.some((outcome) => outcome.status === "failed"))
      add(main, html("p", {}, drawStanding(subject, group, `${subject}, as a whole`)));
  }
  const releases = [...groupBy(report.packages, (entry) => `${entry.name ?? entry.file} ${entry.version ?? ""}`)];
  releases.sort(([, a], [, b]) => b.length - a.length);
  const drawRelease = ([title, entries]) => html("section", {}, html("h2", {}, title), drawMatrix(entries, outcomes));
  add(main, html("div", { class: "releases" }, releases.map(drawRelease)));
}
