// Every finding, with a card for each rule and kind.

const findingKinds = ["error", "warning", "minor", "waived", "known"];
const kindTitles = { minor: "minor warning", known: "in the baseline" };
const kindOf = (value) => (value.state !== "open" ? value.state : value.minor ? "minor" : value.severity);
const kindBadge = (kind) => badge(kind, kindTitles[kind] ?? kind);
const rules = new Map(legend.rules.map((rule) => [rule.id, rule]));
const commands = groupBy(legend.commands, ({ rule, subject, severity }) => `${rule} ${severity} ${subject}`);

const findings = report.outcomes.flatMap((outcome) =>
  outcome.findings.flatMap(({ file, values }) =>
    values.map((value) => ({
      ...value,
      file: file ?? "",
      rule: outcome.rule,
      subject: subjectOf(outcome),
      kind: kindOf(value),
    })),
  ),
);

// The findings of each rule and kind, gravest first.
function groupByRule(some) {
  const groups = [...groupBy(some, (finding) => `${finding.kind} ${finding.rule}`).values()];
  return groups.sort(
    ([a], [b]) => findingKinds.indexOf(a.kind) - findingKinds.indexOf(b.kind) || naturally(a.rule, b.rule),
  );
}

const labelled = (label, content) => content && html("p", { class: "advice" }, html("b", {}, `${label} `), content);
const placeOf = ({ file, attributes }) => file + (Number(attributes?.number) > 0 ? `:${attributes.number}` : "");
const adviceOf = (finding) => [labelled("Effect:", finding.effect), labelled("Fix:", finding.fix)];
const hasSameAdvice = (a, b) => a.effect === b?.effect && a.fix === b?.fix;

// What the next finding repeats is shown once, below the last to have it.
function drawFinding(finding, previous, next, sharesAdvice) {
  const isNewSubject = finding.subject !== previous?.subject;
  const endsSubject = finding.subject !== next?.subject;
  const isNewPlace = isNewSubject || placeOf(finding) !== placeOf(previous);
  const namesFile = finding.file && isNewPlace && !finding.message.startsWith(finding.file);
  const because = finding["warning-because"];
  const ownCommands = commands.get(`${finding.rule} ${finding.kind} ${finding.subject}`) ?? [];
  return [
    isNewSubject && html("h2", {}, finding.subject),
    namesFile && html("div", { class: "place" }, faint("in "), code(placeOf(finding))),
    html(
      "div",
      { class: "value" },
      isNewPlace && finding["source-line"] && html("pre", { class: "source" }, finding["source-line"]),
      html("span", { class: "message" }, finding.message),
      finding.reason && faint(` Waived: ${finding.reason}`),
      (finding.notes ?? []).map((note) => html("pre", { class: "note faint" }, note)),
      because &&
        (endsSubject || because !== next["warning-because"]) &&
        html("div", {}, faint(`Only a warning because ${because}.`)),
      !sharesAdvice && (endsSubject || !hasSameAdvice(finding, next)) && adviceOf(finding),
    ),
    endsSubject &&
      ownCommands.map(({ label, line }) => html("p", { class: "command" }, faint(`${label}: `), code(line))),
  ];
}

function drawRule(found, index) {
  const { kind, rule: id } = found[0];
  const rule = rules.get(id);
  const heading = [kindBadge(kind), code(id), html("b", {}, rule.summary), faint(countOf(found.length, "finding"))];
  function drawBody() {
    const sharesAdvice = found.every((finding) => hasSameAdvice(finding, found[0]));
    // The last finding of the first page gets its advice, even if the next one has the same.
    const firstPage = 12;
    const draw = (finding, i) =>
      drawFinding(finding, found[i - 1], i + 1 === firstPage ? undefined : found[i + 1], sharesAdvice);
    return [
      sharesAdvice && adviceOf(found[0]),
      paged(html("div", {}), found, draw, firstPage),
      rule.why && html("p", { class: "why faint" }, rule.why.replaceAll("\n", " ")),
      rule.link && labelled("More:", html("a", { href: rule.link }, rule.link)),
    ];
  }
  return card(heading, drawBody, index < 10);
}

// What became of the rules that found nothing, so that a skipped one is not taken for a pass.
function drawQuietRules(outcomes) {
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
  const kinds = new Set(choice.kind ? [choice.kind] : ["error", "warning"]);
  const ids = ["", ...new Set(findings.map((finding) => finding.rule))].sort(naturally);
  const subjects = ["", ...new Set(report.outcomes.map(subjectOf))];
  const search = html("input", {
    type: "search",
    placeholder: "Search the findings",
    "aria-label": "Filter",
    input: refresh,
  });
  const list = html("div", { id: "found" });
  const quiet = html("div", {});

  function refresh() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (finding) => {
      finding.text ??= [finding.rule, finding.subject, finding.file, finding.message].join(" ").toLowerCase();
      return words.every((word) => finding.text.includes(word));
    };
    const shown = findings.filter(
      (finding) =>
        kinds.has(finding.kind) &&
        (!choice.subject || finding.subject === choice.subject) &&
        (!choice.rule || finding.rule === choice.rule) &&
        (!words.length || hasWords(finding)),
    );
    const groups = groupByRule(shown);
    const nothing = findings.length ? "No finding matches." : "No findings in what was read.";
    fill(list, groups.length ? groups.map(drawRule) : html("p", { class: "faint" }, nothing));
    const outcomes = report.outcomes.filter((outcome) => subjectOf(outcome) === choice.subject);
    fill(quiet, outcomes.length > 0 && !choice.rule && [html("h2", {}, "The other rules"), drawQuietRules(outcomes)]);
  }

  const byKind = groupBy(findings, (finding) => finding.kind);
  const boxes = findingKinds
    .filter((kind) => byKind.has(kind))
    .map((kind) =>
      checkbox(
        `${kindTitles[kind] ?? kind} (${countOf(byKind.get(kind).length, "finding")})`,
        kinds.has(kind),
        (isOn) => {
          if (isOn) kinds.add(kind);
          else kinds.delete(kind);
          refresh();
        },
      ),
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
  const rulePicker = menu(
    "Rule",
    ids.map((id) => id || "All rules"),
    ids.indexOf(choice.rule),
    (index) => {
      choice.rule = ids[index];
      refresh();
    },
  );
  add(
    main,
    html("div", { class: "bar" }, picker, rulePicker, search, html("span", { class: "boxes" }, boxes)),
    list,
    quiet,
  );
  refresh();
}
