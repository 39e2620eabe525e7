// The tabs. Each has an address, and is drawn when it is shown.

function availableViews() {
  return [
    ["Overview", overviewView, true],
    ["Findings", findingsView, true],
    ["Changes", changesView, report.changes],
    ["Sizes", sizesView, legend.anatomies.length],
    ["Libraries", librariesView, legend.anatomies.length],
    ["Imports", importsView, legend.anatomies.length],
    ["Components", componentsView, legend.anatomies.length],
    ["Release", releaseView, report.packages.length],
  ]
    .filter(([, , hasData]) => hasData)
    .map(([title, draw]) => ({ title, draw, hash: `#${title.toLowerCase()}` }));
}

function showView() {
  const views = availableViews();
  const usual = report.changes && !findings.length ? views[2] : views[0];
  const current = views.find((view) => view.hash === location.hash) ?? usual;
  fill(
    document.querySelector("nav"),
    views.map((view) => html("a", { href: view.hash, "aria-current": view === current && "page" }, view.title)),
  );
  window.onresize = null;
  current.draw(fill(document.querySelector("main")));
}

// This runs once the whole script has, which as a module waits for the document.
queueMicrotask(() => {
  const alerts = (lines, kind) =>
    paged(html("div", {}), lines, (line) => html("p", { class: `alert ${kind}` }, line), 5);
  add(document.querySelector("header"), alerts(legend.gaps, "error"), alerts(report.notices, "warning"));
  window.addEventListener("hashchange", showView);
  showView();
});
