// Every value that a rule found, with a card for each rule and kind.

const findingKinds = ["error", "warning", "waived", "known"];
const rules = new Map(legend.rules.map((rule) => [rule.id, rule]));

const findings = report.outcomes.flatMap((outcome) =>
  outcome.findings.flatMap(({ file, values }) =>
    values.map((value) => ({
      ...value,
      file: file ?? "",
      rule: outcome.rule,
      subject: subjectOf(outcome),
      kind: value.state === "open" ? value.severity : value.state,
    })),
  ),
);

function drawValue(finding, previous) {
  const isNewSubject = finding.subject !== previous?.subject;
  const namesFile = finding.file && finding.file !== finding.value && (isNewSubject || finding.file !== previous.file);
  return [
    isNewSubject && html("h2", {}, finding.subject),
    namesFile && html("div", {}, faint("in "), code(finding.file)),
    html(
      "div",
      { class: "value" },
      code(finding.value),
      " ",
      faint(finding.detail),
      finding.reason && faint(` waived: ${finding.reason}`),
      (finding.notes ?? []).map((note) => html("pre", { class: "faint" }, note)),
      finding["warning-because"] && html("div", {}, faint(`Only a warning because ${finding["warning-because"]}.`)),
    ),
  ];
}

function drawAdvice(rule) {
  const line = (label, content) => html("p", {}, html("b", {}, `${label} `), content);
  return [
    rule.why && html("p", { class: "faint" }, rule.why.replaceAll("\n", " ")),
    rule.fix && line("Fix:", rule.fix.replaceAll("\n", " ")),
    rule.see && line("See it:", code(rule.see)),
    rule.link && line("More:", html("a", { href: rule.link }, rule.link)),
  ];
}

function drawRule(found, index) {
  const { kind, rule: id } = found[0];
  const rule = rules.get(id);
  const heading = [badge(kind), code(id), html("b", {}, rule.summary), faint(countOf(found.length, "value"))];
  const values = () => paged(html("div", {}), found, (finding, i) => drawValue(finding, found[i - 1]), 12);
  return card(heading, () => [values(), drawAdvice(rule)], index < 10);
}

// What became of the rules that found nothing, so that a skipped one is not taken for a pass.
function drawQuietRules() {
  const outcomes = report.outcomes.filter((outcome) => !choice.subject || subjectOf(outcome) === choice.subject);
  const byStatus = groupBy(outcomes, (outcome) => outcome.status);
  const titles = { error: "could not finish", skipped: "skipped", passed: "passed", "not-applicable": "did not apply" };
  return Object.entries(titles)
    .filter(([status]) => byStatus.has(status))
    .map(([status, title]) => {
      const byRule = [...groupBy(byStatus.get(status), (outcome) => outcome.rule).values()];
      const row = (group) =>
        html(
          "tr",
          {},
          html("td", {}, code(group[0].rule)),
          html("td", { class: "faint" }, group[0].reason),
          html("td", { class: "number faint" }, group[0].package && countOf(group.length, "package")),
        );
      return card(
        [badge(status, title), countOf(byRule.length, "rule")],
        () => html("table", {}, byRule.map(row)),
        false,
      );
    });
}

function findingsView(main) {
  const kinds = new Set(["error", "warning"]);
  const subjects = ["", ...new Set(report.outcomes.map(subjectOf))];
  const search = html("input", {
    type: "search",
    placeholder: "Filter by rule, file or value",
    "aria-label": "Filter",
    input: refresh,
  });
  const list = html("div", { id: "found" });
  const quiet = html("div", {});

  function refresh() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (finding) => {
      finding.text ??= [finding.rule, finding.subject, finding.file, finding.value, finding.detail]
        .join(" ")
        .toLowerCase();
      return words.every((word) => finding.text.includes(word));
    };
    const shown = findings.filter(
      (finding) =>
        kinds.has(finding.kind) &&
        (!choice.subject || finding.subject === choice.subject) &&
        (!words.length || hasWords(finding)),
    );
    const groups = [...groupBy(shown, (finding) => `${finding.kind} ${finding.rule}`).values()];
    groups.sort(([a], [b]) => findingKinds.indexOf(a.kind) - findingKinds.indexOf(b.kind) || naturally(a.rule, b.rule));
    const nothing = findings.length ? "No finding matches." : "No findings in what was read.";
    fill(list, groups.length ? groups.map(drawRule) : html("p", { class: "faint" }, nothing));
    const cards = drawQuietRules();
    fill(quiet, cards.length > 0 && html("h2", {}, "Other outcomes"), cards);
  }

  const byKind = groupBy(findings, (finding) => finding.kind);
  const boxes = findingKinds
    .filter((kind) => byKind.has(kind))
    .map((kind) =>
      checkbox(`${kind}: ${countOf(byKind.get(kind).length, "value")}`, kinds.has(kind), (isOn) => {
        if (isOn) kinds.add(kind);
        else kinds.delete(kind);
        refresh();
      }),
    );
  const picker = menu(
    "Package",
    subjects.map((subject) => subject || "All packages"),
    subjects.indexOf(choice.subject),
    (index) => {
      choice.subject = subjects[index];
      refresh();
    },
  );
  add(main, html("div", { class: "bar" }, search, boxes, picker), list, quiet);
  refresh();
}
