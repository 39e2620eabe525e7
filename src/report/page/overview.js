// The first view: what was found, by rule and by package.

const isOpen = ({ kind }) => kind === "error" || kind === "warning";
const distinct = (items, keyOf) => [...new Set(items.map(keyOf))];
const ruleLink = (wanted) => linkButton(() => showFindings(wanted), html("code", { class: "whole" }, wanted.rule));

function drawByRule() {
  const drawCells = (found) => {
    const [{ rule, kind }] = found;
    const counts = [found.length, distinct(found, (finding) => finding.subject).length];
    return [
      kindBadge(kind),
      ruleLink({ rule, kind }),
      rules.get(rule).summary,
      ...counts.map((n) => n.toLocaleString("en")),
    ];
  };
  const headings = ["Severity", "Rule", "What is wrong", "Findings#", "Packages#"];
  return listing(headings, groupByRule(findings), drawCells, 10);
}

function drawByPackage() {
  const outcomes = groupBy(report.outcomes, subjectOf);
  const open = groupBy(findings.filter(isOpen), (finding) => finding.subject);
  const sizes = new Map(report.packages.map(({ file, size }) => [file, size]));
  // A release has a row only if a rule about the whole of it has something to say.
  const rows = [...outcomes]
    .filter(([subject, group]) => group[0].package !== null || open.has(subject))
    .map(([subject, group]) => {
      const broken = groupByRule(open.get(subject) ?? []).map(([first]) => first);
      const errors = broken.filter(({ kind }) => kind === "error").length;
      return { subject, group, broken, errors, isIncomplete: group.some((outcome) => outcome.incomplete === true) };
    })
    .sort((a, b) => b.isIncomplete - a.isIncomplete || b.errors - a.errors || b.broken.length - a.broken.length);
  const drawCells = ({ subject, group, broken }) => [
    standingOf(group),
    html(
      "div",
      { class: "name" },
      linkButton(() => showFindings({ subject }), subject),
    ),
    distinct(broken, ({ rule }) => rule).map((rule, i) => [i > 0 && faint(", "), ruleLink({ subject, rule })]),
    sizes.get(subject) > 0 && formatSize(sizes.get(subject)),
  ];
  return listing(["Result", "Package", "Rules broken", "Size#"], rows, drawCells, 20);
}

function overviewView(main) {
  add(
    main,
    html("h2", {}, "By rule"),
    html("div", { id: "by-rule" }, findings.length ? drawByRule() : faint("No findings in what was read.")),
    html("h2", {}, "By package"),
    html("div", { id: "by-package" }, drawByPackage()),
    html("h2", {}, "Rules that found nothing"),
    drawQuietRules(report.outcomes),
  );
}
