// A treemap of unpacked bytes: folders, files, sections and GPU architectures.

const sizeKinds = {
  python: "Python",
  file: "other files",
  code: "code",
  data: "data",
  gpu: "GPU code",
  debug: "debug",
  other: "tables",
};

function childOf(parent, name, kind) {
  const key = `${kind} ${name}`;
  if (!parent.children.has(key)) parent.children.set(key, { name, kind, size: 0, parent, children: new Map() });
  return parent.children.get(key);
}

const sizeOfChildren = (node) => sum([...node.children.values()], (child) => child.size);

function addRemainder(node, name, kind) {
  const rest = node.size - sizeOfChildren(node);
  if (rest > 0) childOf(node, name, kind).size = rest;
}

// An architecture's bytes may lie in any of a file's GPU sections, so those are drawn as one.
function addParts(file, sections, architectures) {
  const gpuNames = [...new Set(sections.filter(([, , , role]) => role === "gpu").map(([, , name]) => name))];
  const gpuNode = () => childOf(file, gpuNames.join(" + ") || "GPU code", "gpu");
  for (const [, size, name, role] of sections)
    (role === "gpu" ? gpuNode() : childOf(file, name, role)).size += Number(size);
  if (architectures.length) {
    const gpu = gpuNode();
    for (const [, name, kind, bytes] of architectures) {
      childOf(gpu, kind === "sass" || kind === "amd" ? name : `${name} ${kind}`, "gpu").size += Number(bytes);
    }
    gpu.size = Math.max(gpu.size, sizeOfChildren(gpu));
    addRemainder(gpu, "(headers)", "gpu");
  }
  addRemainder(file, "(outside sections)", "other");
}

function sizeTree(name, anatomy) {
  const root = { name, kind: "folder", size: 0, children: new Map() };
  const [sections, architectures] = ["section-size", "gpu-arch"].map((fact) =>
    groupBy(anatomy[fact].rows, ([file]) => file),
  );
  for (const [path, size] of anatomy["file-size"].rows) {
    const isBinary = sections.has(path) || architectures.has(path);
    const folder = path
      .split("/")
      .slice(0, -1)
      .reduce((parent, part) => childOf(parent, part, "folder"), root);
    const file = childOf(folder, baseName(path), isBinary ? "binary" : /\.py[ic]?$/.test(path) ? "python" : "file");
    for (let node = file; node; node = node.parent) node.size += Number(size);
    if (isBinary) addParts(file, sections.get(path) ?? [], architectures.get(path) ?? []);
  }
  return root;
}

const largestFirst = (node) => [...node.children.values()].sort((a, b) => b.size - a.size);
const nameOf = (node) => node.name + (node.kind === "folder" && node.parent ? "/" : "");

function ancestry(node) {
  const nodes = [];
  for (; node; node = node.parent) nodes.push(node);
  return nodes.reverse();
}

// Bruls, Huizing and van Wijk's squarified layout: fills a strip along the shorter side while its tiles get squarer.
function squarify(nodes, { x, y, width, height }) {
  const scale = (width * height) / sum(nodes, (node) => node.size);
  const tiles = [];
  for (let start = 0, end = 0; start < nodes.length; start = end) {
    const side = Math.min(width, height);
    const ratio = (area, last) =>
      Math.max((side ** 2 * nodes[start].size * scale) / area ** 2, area ** 2 / (side ** 2 * last.size * scale));
    let area = nodes[end++].size * scale;
    while (end < nodes.length && ratio(area + nodes[end].size * scale, nodes[end]) <= ratio(area, nodes[end - 1])) {
      area += nodes[end++].size * scale;
    }
    const depth = area / side;
    const isColumn = width >= height;
    let offset = 0;
    for (const node of nodes.slice(start, end)) {
      const length = (node.size * scale) / depth;
      tiles.push([
        node,
        isColumn
          ? { x, y: y + offset, width: depth, height: length }
          : { x: x + offset, y, width: length, height: depth },
      ]);
      offset += length;
    }
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return tiles;
}

// Tiles too small to see become one, so the work depends on the screen and not on the package.
function visibleChildren(node, box) {
  const least = (node.size * 60) / (box.width * box.height);
  const children = largestFirst(node).filter((child) => child.size > 0);
  const small = children.filter((child) => child.size < least);
  if (small.length < 2) return children;
  const rest = {
    name: `${small.length} smaller`,
    kind: small[0].kind,
    size: sum(small, (child) => child.size),
    parent: node,
    children: new Map(),
  };
  return [...children.slice(0, -small.length), rest].sort((a, b) => b.size - a.size);
}

function drawTiles(map, parent, area, zoom) {
  for (const [node, { x, y, width, height }] of squarify(visibleChildren(parent, area), area)) {
    const size = formatSize(node.size);
    const tile = html(
      "div",
      {
        class: "tile",
        "data-kind": node.kind,
        title: `${ancestry(node)
          .slice(1)
          .map((each) => each.name)
          .join(" / ")}: ${size}`,
        click: () => zoom(node.children.size ? node : parent),
      },
      width > 36 && height > 16 && `${nameOf(node)} ${size}`,
    );
    Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    map.append(tile);
    if (node.children.size && width > 44 && height > 40) {
      drawTiles(map, node, { x: x + 3, y: y + 18, width: width - 6, height: height - 21 }, zoom);
    }
  }
}

function sizesView(main) {
  const { anatomy, picker, warnings } = chosenAnatomy(["file-size", "section-size", "gpu-arch"]);
  const root = sizeTree(countOf(anatomy["file-size"].rows.length, "file"), anatomy);
  const keys = Object.entries(sizeKinds).map(([kind, label]) =>
    html("span", { class: "key", "data-kind": kind }, label),
  );
  const [trail, map, list] = [html("p", {}), html("div", { class: "treemap" }), html("p", {})];
  add(
    main,
    html(
      "div",
      { class: "bar" },
      picker,
      html(
        "span",
        {},
        keys.map((key) => [key, " "]),
      ),
    ),
    warnings,
    trail,
    map,
    html(
      "p",
      { class: "faint" },
      "These are unpacked sizes. The command ",
      code("wheelgate size"),
      " shows packed sizes too, and what you could save.",
    ),
    list,
  );

  function zoom(node) {
    const opener = (target) => (target.children.size ? linkButton(() => zoom(target), nameOf(target)) : nameOf(target));
    const row = (child) =>
      html(
        "tr",
        {},
        html("td", { class: "number" }, formatSize(child.size)),
        html("td", { class: "number faint" }, `${((100 * child.size) / (node.size || 1)).toFixed(1)}%`),
        html("td", {}, opener(child)),
      );
    fill(
      trail,
      ancestry(node).map((each) => [opener(each), faint(" \u203a ")]),
      `${formatSize(node.size)} unpacked`,
    );
    fill(list, paged(html("table", {}), largestFirst(node), row));
    window.onresize = () =>
      drawTiles(fill(map), node, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight }, zoom);
    window.onresize();
  }
  zoom(root);
}
