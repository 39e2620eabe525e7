// What `diff` found, with a card for each pair of packages.

const changeSigns = { removed: "\u2212", added: "+", changed: "~" };
const sizeChange = (before = 0, after = 0) => (after < before ? "\u2212" : "+") + formatSize(Math.abs(after - before));

function drawDifference({ change, value, "old-size": before, "new-size": after }) {
  return html(
    "tr",
    {},
    html("td", { class: `number ${change}`, title: change }, changeSigns[change]),
    (before ?? after) !== undefined && html("td", { class: "number" }, sizeChange(before, after)),
    html("td", {}, code(value)),
    change === "changed" && html("td", { class: "number faint" }, `${formatSize(before)} to ${formatSize(after)}`),
  );
}

function drawTopic({ topic, reason, differences, unlisted = {} }) {
  if (reason) return [html("h2", {}, topic), html("p", { class: "alert warning" }, `Not compared: ${reason}`)];
  const tally = [...groupBy(differences, ({ change }) => change)].map(([change, group]) => `${group.length} ${change}`);
  const more = Object.entries(unlisted).map(([change, count]) => `${count} ${change}`);
  return [
    html("h2", {}, topic, " ", faint(tally.join(", "))),
    more.length > 0 && html("p", { class: "faint" }, `Not listed: another ${more.join(" and ")}. --all lists them.`),
    paged(html("table", {}), differences, drawDifference, 10),
  ];
}

function changesView(main) {
  const search = html("input", {
    type: "search",
    placeholder: "Filter by file, symbol or requirement",
    "aria-label": "Filter",
    input: refresh,
  });
  const list = html("div", {});

  function drawPair({ old: before, new: after, topics }, index) {
    if (!before || !after)
      return html(
        "p",
        {},
        before ? badge("removed", "gone") : badge("added", "new"),
        " ",
        code((before ?? after).file),
      );
    const needle = search.value.trim().toLowerCase();
    const narrowed = (topic) => ({
      ...topic,
      differences: topic.differences.filter(({ value }) => value.toLowerCase().includes(needle)),
    });
    const body = () => [
      html("p", { class: "faint" }, `was ${before.file}: ${formatSize(before.size)}, now ${formatSize(after.size)}`),
      topics
        .map(narrowed)
        .filter((topic) => topic.reason || topic.differences.length)
        .map(drawTopic),
    ];
    return card([html("b", {}, after.file), sizeChange(before.size, after.size)], body, index < 3);
  }
  function refresh() {
    fill(list, report.changes.map(drawPair));
  }
  add(main, html("div", { class: "bar" }, search), list);
  refresh();
}
