// What all views share. Text enters the page through `add` and `attributesOf` alone, and always as text.

const dataBlocks = (kind) => document.querySelectorAll(`script.${kind}`);

// A long report is compressed, and written in the base64 of URLs.
function unpacked(block) {
  const bytes = atob(block.textContent.replaceAll("-", "+").replaceAll("_", "/"));
  const stream = new Blob([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
}

const [reportBlock] = dataBlocks("report");
const report = reportBlock.type === "application/zlib" ? await unpacked(reportBlock) : JSON.parse(reportBlock.textContent);
const legend = JSON.parse(dataBlocks("legend")[0].textContent);

// What one view hands to the next.
const choice = { anatomy: 0, subject: "", rule: "", kind: "" };

function showFindings(wanted) {
  Object.assign(choice, { subject: "", rule: "", kind: "" }, wanted);
  if (legend.anatomies.includes(choice.subject)) choice.anatomy = legend.anatomies.indexOf(choice.subject);
  location.hash = "findings";
}

// Control characters and direction overrides would make one name look like another.
const visible = (text) =>
  String(text).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function add(parent, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child) parent.append(child instanceof Node ? child : visible(child));
  }
  return parent;
}

function fill(parent, ...children) {
  parent.replaceChildren();
  return add(parent, children);
}

function attributesOf(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, visible(value));
  }
  return element;
}

const html = (tag, attributes, ...children) => add(attributesOf(document.createElement(tag), attributes), children);
const svg = (tag, attributes, ...children) =>
  add(attributesOf(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);

const code = (text) => html("code", {}, text);
const faint = (text) => html("span", { class: "faint" }, text);
const badge = (kind, text = kind) => html("span", { class: `badge ${kind}` }, text);
const linkButton = (click, ...children) => html("button", { class: "link", click }, children);
const countOf = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
const naturally = new Intl.Collator("en", { numeric: true }).compare;
const subjectOf = (outcome) => outcome.package ?? `release ${outcome.release ?? ""}`;

function formatSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; ++unit) bytes /= 1024;
  return `${bytes.toFixed(unit === 0 ? 0 : 1)} ${units[unit]}`;
}

// A Map, as any name at all may be a key.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Adds the first items to `parent`, and more at each press of a button.
function paged(parent, items, draw, first = 20) {
  let shown = 0;
  const more = html("button", { class: "more", click: () => show(500) });
  function show(count) {
    add(
      parent,
      items.slice(shown, shown + count).map((item, i) => draw(item, shown + i)),
    );
    shown += count;
    fill(more, `Show more (${(items.length - shown).toLocaleString("en")} left)`).hidden = shown >= items.length;
  }
  show(first);
  return [parent, more];
}

// A heading that ends in "#" is that of a column of numbers.
function listing(headings, items, drawCells, first) {
  const classOf = (column) => ({ class: headings[column].endsWith("#") && "number" });
  const head = html(
    "tr",
    {},
    headings.map((title, i) => html("th", classOf(i), title.replace(/#$/, ""))),
  );
  const drawRow = (item) =>
    html(
      "tr",
      {},
      drawCells(item).map((cell, i) => html("td", classOf(i), cell)),
    );
  const [table, more] = paged(html("table", { class: "listing" }, head), items, drawRow, first);
  return [html("div", { class: "scroll" }, table), more];
}

// A box that folds, and whose body is made only once it is open.
function card(heading, drawBody, isOpen) {
  const element = html("details", { class: "card", open: isOpen }, html("summary", {}, heading));
  const complete = () => element.open && element.children.length === 1 && add(element, html("div", {}, drawBody()));
  element.addEventListener("toggle", complete);
  complete();
  return element;
}

function menu(label, options, selected, choose) {
  const element = html(
    "select",
    { "aria-label": label, change: () => choose(element.selectedIndex) },
    options.map((option) => html("option", {}, option)),
  );
  element.selectedIndex = selected;
  return element;
}

function checkbox(label, isChecked, change) {
  const input = html("input", { type: "checkbox", checked: isChecked, change: () => change(input.checked) });
  return html("label", {}, input, " ", label);
}

// The facts of the chosen package, a menu to choose another, and a warning if `facts` are not all there.
function chosenAnatomy(facts) {
  const anatomy = JSON.parse(dataBlocks("anatomy")[choice.anatomy].textContent);
  const gaps = new Set(facts.map((fact) => anatomy[fact].gap).filter(Boolean));
  const picker = menu("Package", legend.anatomies, choice.anatomy, (index) => {
    choice.anatomy = index;
    showView();
  });
  return {
    anatomy,
    picker,
    warnings: [...gaps].map((gap) => html("p", { class: "alert warning" }, `Some is left out: ${gap}`)),
  };
}
