// What importing each top-level name loads, and the chain of import statements that leads to each module.

const moduleOrigins = { other: "other projects", standard: "standard library", own: "the package's own" };

// From the top-level module down. A cycle ends the chain.
function chainTo(loaded, byModule) {
  const chain = new Set();
  for (let link = loaded; link && !chain.has(link); link = byModule.get(link.importer)) chain.add(link);
  return [...chain].reverse();
}

function drawImports(top, all, shown, isOpen) {
  const byModule = new Map(all.map((loaded) => [loaded.module, loaded]));
  const drawLink = ({ file, line }, i) => [i > 0 && faint(" \u2192 "), code(`${file}:${line}`)];
  const drawCells = (loaded) => [
    html("code", { class: "whole" }, loaded.module),
    html("span", { class: loaded.isCertain ? "whole" : "whole faint" }, loaded.isCertain ? "always" : "maybe"),
    html("span", { class: "chain" }, chainTo(loaded, byModule).map(drawLink)),
  ];
  const heading = [
    code(`import ${top}`),
    faint(`loads ${countOf(all.length, "module")}, ${shown.length} of them shown`),
  ];
  return card(heading, () => listing(["Module", "Loaded", "By way of"], shown, drawCells, 30), isOpen);
}

function importsView(main) {
  const { anatomy, picker, warnings } = chosenAnatomy(["loaded-module"]);
  const modules = anatomy["loaded-module"].rows
    .map(([file, module, top, importer, line, certain, origin]) => ({
      file,
      module,
      top,
      importer,
      line,
      isCertain: certain === "true",
      origin,
    }))
    .sort((a, b) => b.isCertain - a.isCertain || naturally(a.module, b.module));
  const byOrigin = groupBy(modules, ({ origin }) => origin);
  const present = Object.keys(moduleOrigins).filter((origin) => byOrigin.has(origin));
  const origins = new Set(present.slice(0, 1));
  const search = html("input", {
    type: "search",
    placeholder: "Why is this module loaded?",
    "aria-label": "Module",
    input: refresh,
  });
  const list = html("div", {});

  // A search looks through all modules.
  function refresh() {
    const word = search.value.trim().toLowerCase();
    const isShown = ({ module, origin }) => (word ? module.toLowerCase().includes(word) : origins.has(origin));
    const tops = [...groupBy(modules, ({ top }) => top)]
      .map(([top, all]) => [top, all, all.filter(isShown)])
      .filter(([, , shown]) => shown.length)
      .sort(([a], [b]) => naturally(a, b));
    const nothing = modules.length ? "No module matches." : "Importing this package runs no import statement.";
    fill(
      list,
      tops.length
        ? paged(html("div", {}), tops, (top, i) => drawImports(...top, i < 5))
        : html("p", { class: "faint" }, nothing),
    );
  }

  const boxes = present.map((origin) =>
    checkbox(moduleOrigins[origin], origins.has(origin), (isOn) => {
      if (isOn) origins.add(origin);
      else origins.delete(origin);
      refresh();
    }),
  );
  const note =
    "\u201cMaybe\u201d marks an import under a condition, or one whose failure is caught. Imports in functions are left out.";
  add(
    main,
    html("div", { class: "bar" }, picker, search, html("span", { class: "boxes" }, boxes)),
    warnings,
    list,
    html("p", { class: "faint" }, note),
  );
  refresh();
}
