// Which binary loads which library, from left to right, and what the loader will not find.

const graphBox = { height: 32, gap: 12, between: 64, margin: 12, letter: 7, letters: 36 };
const resolutionLabels = {
  alongside: "given with --with",
  dependency: "from a requirement",
  system: "system",
  driver: "GPU driver",
  missing: "MISSING",
};

function libraryNodes(rows) {
  const nodes = new Map();
  const nodeFor = (resolution, name, provider) => {
    const key = `${resolution} ${name}`;
    if (!nodes.has(key))
      nodes.set(key, { id: nodes.size, resolution, provider, names: [name], needs: new Set(), users: new Set() });
    return nodes.get(key);
  };
  for (const [file, library, resolution, path, provider] of rows) {
    const user = nodeFor("package", file);
    const needed = nodeFor(resolution, resolution === "package" && path ? path : library, provider);
    if (user === needed) continue;
    user.needs.add(needed);
    needed.users.add(user);
  }
  return [...nodes.values()];
}

// A hundred extension modules that need the same libraries are one box.
function mergeAlike(nodes) {
  const keyOf = (node) =>
    node.users.size
      ? `own ${node.id}`
      : [...node.needs]
          .map(({ id }) => id)
          .sort()
          .join();
  return [...groupBy(nodes, keyOf).values()].map(([first, ...others]) => {
    for (const other of others) {
      first.names.push(other.names[0]);
      for (const needed of other.needs) needed.users.delete(other);
    }
    return first;
  });
}

// The reverse of the order in which a depth-first search finishes. Only an edge that closes a cycle points backwards.
function usersFirst(nodes) {
  const unseen = new Set(nodes);
  const finished = [];
  for (const start of [...nodes.filter((node) => !node.users.size), ...nodes]) {
    const path = unseen.delete(start) ? [[start, start.needs.values()]] : [];
    while (path.length) {
      const { value: needed, done } = path.at(-1)[1].next();
      if (done) finished.push(path.pop()[0]);
      else if (unseen.delete(needed)) path.push([needed, needed.needs.values()]);
    }
  }
  return finished.reverse();
}

// Each node stands right of all its users, but where a cycle had to be cut. What is not in the package comes last.
function columnsOf(nodes) {
  const own = nodes.filter((node) => node.resolution === "package");
  const depths = new Map();
  for (const node of usersFirst(own)) {
    depths.set(
      node,
      [...node.users].reduce((depth, user) => Math.max(depth, (depths.get(user) ?? -1) + 1), 0),
    );
  }
  const columns = [];
  for (const node of own) (columns[depths.get(node)] ??= []).push(node);
  return [...columns, nodes.filter((node) => node.resolution !== "package")].filter((each) => each.length);
}

function labelsOf(node) {
  const [name] = node.names;
  const place =
    node.resolution === "package"
      ? name.slice(0, -baseName(name).length)
      : node.provider || resolutionLabels[node.resolution];
  const note =
    node.resolution === "missing"
      ? resolutionLabels.missing
      : node.names.length > 1
        ? `and ${node.names.length - 1} more`
        : place;
  const half = graphBox.letters / 2;
  const shortened = (text) =>
    text.length > graphBox.letters ? `${text.slice(0, half)}\u2026${text.slice(1 - half)}` : text;
  return [baseName(name), note].map((text) => shortened(visible(text)));
}

// Missing libraries come first. Other nodes are as near as they can be to their users, which keeps edges from crossing.
function placeNodes(columns) {
  const size = { width: graphBox.margin, height: 0 };
  for (const column of columns) {
    const width =
      16 + graphBox.letter * column.flatMap(labelsOf).reduce((most, label) => Math.max(most, label.length), 0);
    for (const node of column) {
      node.wish =
        node.resolution === "missing" ? -1 : sum([...node.users], (user) => user.y ?? 0) / (node.users.size || 1);
    }
    let y = graphBox.margin;
    for (const node of column.sort((a, b) => a.wish - b.wish)) {
      Object.assign(node, { x: size.width, y, width });
      y += graphBox.height + graphBox.gap;
    }
    size.width += width + graphBox.between;
    size.height = Math.max(size.height, y);
  }
  return { width: size.width - graphBox.between + graphBox.margin, height: size.height + graphBox.margin };
}

// An edge that skips columns runs in the gap above its target's row, so that it passes behind no box.
function drawEdge(user, needed) {
  const { height, gap, between } = graphBox;
  const [start, end] = [
    [user.x + user.width, user.y + height / 2],
    [needed.x, needed.y + height / 2],
  ];
  const curve = ([x1, y1], [x2, y2]) => `C${x1 + between / 2},${y1} ${x2 - between / 2},${y2} ${x2},${y2}`;
  const lane = needed.y - gap * (needed.resolution === "missing" ? 0.7 : 0.3);
  const [entry, exit] = [
    [start[0] + between, lane],
    [end[0] - between, lane],
  ];
  const route = exit[0] === start[0] ? curve(start, end) : `${curve(start, entry)} L${exit} ${curve(exit, end)}`;
  return svg("path", { class: needed.resolution, d: `M${start} ${route}` });
}

function drawNode(node, choose) {
  const [name, note] = labelsOf(node);
  return svg(
    "g",
    { class: node.resolution, transform: `translate(${node.x},${node.y})`, tabindex: 0, focus: choose, click: choose },
    svg("title", {}, node.names[0]),
    svg("rect", { width: node.width, height: graphBox.height, rx: 5 }),
    svg("text", { x: 8, y: 14 }, name),
    svg("text", { x: 8, y: 26, class: "faint" }, note),
  );
}

function describeNode(node) {
  const section = (title, names) =>
    names.length > 0 && [html("h2", {}, title), paged(html("div", {}), names, (name) => html("div", {}, code(name)))];
  const namesOf = (nodes) => [...nodes].flatMap((each) => each.names);
  return [
    section("Chosen", node.names),
    section("Needs", namesOf(node.needs)),
    section("Needed by", namesOf(node.users)),
  ];
}

function drawGraph(rows) {
  const nodes = mergeAlike(libraryNodes(rows));
  if (!nodes.length) return html("p", { class: "faint" }, "No library of this kind is needed.");
  const size = placeNodes(columnsOf(nodes));
  const details = html("div", {}, html("p", { class: "faint" }, "Choose a box to follow its edges."));
  const edges = nodes.flatMap((user) =>
    [...user.needs].map((needed) => ({ user, needed, element: drawEdge(user, needed) })),
  );
  const highlight = (node) => {
    for (const { user, needed, element } of edges)
      element.classList.toggle("aside", !!node && user !== node && needed !== node);
    for (const other of nodes) {
      other.element.classList.toggle(
        "aside",
        !!node && other !== node && !node.needs.has(other) && !node.users.has(other),
      );
    }
    if (node) fill(details, describeNode(node));
  };
  for (const node of nodes) node.element = drawNode(node, () => highlight(node));
  const clear = (event) => event.target === event.currentTarget && highlight(null);
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${size.width} ${size.height}`, click: clear },
    [...edges, ...nodes].map(({ element }) => element),
  );
  Object.assign(picture.style, { maxWidth: `${size.width}px`, minWidth: `${size.width * 0.7}px` });
  return [html("div", { class: "graph scroll" }, picture), details];
}

function librariesView(main) {
  const { anatomy, picker, warnings } = chosenAnatomy(["dependency"]);
  const { rows } = anatomy.dependency;
  const notOfSystem = rows.filter(([, , resolution]) => resolution !== "system");
  const missing = [
    ...groupBy(
      rows.filter(([, , resolution]) => resolution === "missing"),
      ([, library]) => library,
    ),
  ];
  const drawMissing = ([library, needs]) =>
    html(
      "p",
      {},
      code(library),
      faint(" for "),
      code(needs[0][0]),
      needs.length > 1 && faint(` and ${needs.length - 1} more`),
    );
  const heading = [badge("missing", `${missing.length} missing`), faint("The findings say which of these do harm.")];
  const graph = html("div", {});
  const show = (hasSystem) => fill(graph, drawGraph(hasSystem ? rows : notOfSystem));
  add(
    main,
    html("div", { class: "bar" }, picker, checkbox("system libraries", !notOfSystem.length, show)),
    warnings,
    missing.length > 0 && card(heading, () => paged(html("div", {}), missing, drawMissing), missing.length < 4),
    graph,
  );
  show(!notOfSystem.length);
}
