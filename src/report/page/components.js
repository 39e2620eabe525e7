// The other projects whose code the binaries hold, and how each was recognised.

const componentKinds = { library: "Libraries", runtime: "Runtimes", crate: "Rust crates", "go-module": "Go modules" };

function drawComponent(copies) {
  const [{ name, version, license }] = copies;
  const drawCopy = ({ file, how }) =>
    html("div", { class: "name" }, code(file), how === "static" && faint(" linked in"));
  return [
    html("b", { class: "whole" }, name),
    html("span", { class: version ? "whole" : "whole faint" }, version || "unknown"),
    license || faint("unknown"),
    paged(html("div", {}), copies, drawCopy, 4),
    html("div", { class: "name faint" }, copies[0].evidence),
  ];
}

function componentsView(main) {
  const { anatomy, picker, warnings } = chosenAnatomy(["component"]);
  const copies = anatomy.component.rows
    .map(([file, title, name, version, kind, how, license, evidence]) => ({
      file,
      title,
      name,
      version,
      kind,
      how,
      license,
      evidence,
    }))
    .sort((a, b) => naturally(a.title, b.title));
  const byKind = groupBy(copies, ({ kind }) => kind);
  add(main, html("div", { class: "bar" }, picker), warnings);
  if (!copies.length) add(main, html("p", { class: "faint" }, "No bundled component was recognised."));
  for (const [kind, heading] of Object.entries(componentKinds)) {
    if (!byKind.has(kind)) continue;
    const components = [...groupBy(byKind.get(kind), ({ title }) => title).values()];
    add(
      main,
      html("h2", {}, heading, " ", faint(String(components.length))),
      listing(["Name", "Version", "Licence", "Found in", "Recognised by"], components, drawComponent, 50),
    );
  }
}
