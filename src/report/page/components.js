// The other projects whose code the binaries hold, and how each was recognised.

function drawComponent([title, copies]) {
  const [, , version, , license] = copies[0];
  const heading = [code(title), !version && faint(" version not stated"), license && faint(` ${license}`)];
  const drawCopy = ([file, , , how, , evidence]) => html("p", {}, code(file), faint(` ${how}, by ${evidence}`));
  return card(heading, () => paged(html("div", {}), copies, drawCopy), false);
}

function componentsView(main) {
  const { anatomy, picker, warnings } = chosenAnatomy(["component"]);
  const components = [...groupBy(anatomy.component.rows, ([, title]) => title)].sort(([a], [b]) => naturally(a, b));
  add(
    main,
    html("div", { class: "bar" }, picker),
    warnings,
    components.length
      ? paged(html("div", {}), components, drawComponent, 100)
      : html("p", { class: "faint" }, "No bundled component was recognised."),
  );
}
