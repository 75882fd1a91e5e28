// The address says what is shown: #overview=, #figures=, #trials=&agent=…, #trial=ID or #compare=ID&with=ID.
// Names and texts come from agents, so they are only ever set as text. `data.details` was escaped when it was written.
const $ = (selector, root = document) => root.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const categories = JSON.parse($("#categories").textContent);
const trials = data.trials.map(values => Object.fromEntries(data.fields.map((name, place) => [name, values[place]])));
const byId = new Map(trials.map(trial => [trial.id, trial]));
const FILTERS = ["agent", "setting", "challenge", "result"];
const fixed = digits => value => value.toFixed(digits);
const NUMBERS = {
  repeat: String, attainment: fixed(2), score: fixed(3), "hold-out": fixed(3), "best known": fixed(3),
  submissions: String, cost: value => `$${value.toFixed(2)}`,
};
const COLUMNS = ["instance", "agent", "setting", "repeat", "result", ...Object.keys(NUMBERS).slice(1), "why"];

const address = parts => `#${new URLSearchParams(parts)}`;
const distinct = (items, name) => [...new Set(items.map(item => item[name]))].sort();
const heading = name => (name === "instance" ? "challenge" : name);
const player = trial => `${trial.agent}, ${trial.setting}, repeat ${trial.repeat}`;
const shown = (trial, name) => (trial[name] === null ? "-" : (NUMBERS[name] ?? String)(trial[name]));

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// The sections of one trial, or what the list knows of it if the page does not hold them.
function sectionsOf(trial) {
  if (Object.hasOwn(data.details, trial.id)) {
    return [...Object.assign(document.createElement("template"), { innerHTML: data.details[trial.id] }).content.children];
  }
  const section = $("#brief").content.firstElementChild.cloneNode(true);
  for (const name of COLUMNS.slice(COLUMNS.indexOf("result")).filter(name => ![null, ""].includes(trial[name]))) {
    $("dl", section).append(element("dt", name), element("dd", shown(trial, name)));
  }
  section.querySelectorAll(".id").forEach(place => (place.textContent = trial.id));
  return [section];
}

function showTrial(parts) {
  const id = parts.get("trial"), trial = byId.get(id);
  $("#trial h2").textContent = trial ? `${trial.instance}: ${player(trial)}` : `This run has no trial ${id}`;
  $("#trial .sections").replaceChildren(...(trial ? sectionsOf(trial) : []));
  const links = trial ? [
    ["Compare it with another trial", { compare: id }],
    ["All trials of this challenge", { trials: "", challenge: trial.challenge }],
    ["All trials of this agent", { trials: "", agent: trial.agent }],
  ] : [];
  $("#trial .links").replaceChildren(...links.map(([text, target]) => element("a", text, { href: address(target) })));
}

// Unless the address names one: another agent in the same setting, and of those the best.
function rivalOf(first, others) {
  const merit = trial => 4 * (trial.agent !== first.agent) + 2 * (trial.setting === first.setting) + (trial.attainment ?? 0) / 2;
  return others.filter(trial => trial !== first).sort((one, other) => merit(other) - merit(one))[0] ?? first;
}

function markDifferences(left, right) {
  const lines = side => new Set([...side.querySelectorAll("pre.design")].flatMap(pre => pre.textContent.split("\n")));
  for (const [side, known] of [[left, lines(right)], [right, lines(left)]]) {
    for (const pre of side.querySelectorAll("pre.design")) {
      const marked = document.createDocumentFragment();
      pre.textContent.split("\n").forEach(line => marked.append(known.has(line) ? line : element("mark", line), "\n"));
      pre.replaceChildren(marked);
    }
  }
}

function showComparison(parts) {
  const first = byId.get(parts.get("compare")) ?? trials[0];
  if (!first) return;
  const same = trials.filter(trial => trial.instance === first.instance);
  const second = same.find(trial => trial.id === parts.get("with")) ?? rivalOf(first, same);
  const form = $("#pair").elements;
  form.instance.replaceChildren(...distinct(trials, "instance").map(name => new Option(name, name, false, name === first.instance)));
  for (const [select, chosen] of [[form.compare, first], [form.with, second]]) {
    const option = trial => new Option(`${player(trial)}: ${shown(trial, "attainment")}`, trial.id, false, trial === chosen);
    select.replaceChildren(...same.map(option));
  }
  const sides = [first, second].map(trial => new Map(sectionsOf(trial).map(section => [section.dataset.part, section])));
  if (sides.every(side => side.has("design"))) markDifferences(...sides.map(side => side.get("design")));
  const sections = [...new Set(sides.flatMap(side => [...side.keys()]))].flatMap(part => [first, second].map((trial, place) => {
    const section = sides[place].get(part) ?? element("section", "");
    if (section.children.length) section.prepend(element("a", player(trial), { href: address({ trial: trial.id }), className: "who" }));
    return section;
  }));
  $("#compare .sections").replaceChildren(...sections);
}

$("#pair").addEventListener("change", ({ target }) => {
  const form = $("#pair").elements;
  const another = trials.find(trial => trial.instance === form.instance.value);
  location.hash = address(target === form.instance ? { compare: another.id } : { compare: form.compare.value, with: form.with.value });
});

function cellOf(trial, name) {
  if (name === "instance") return element("a", trial.instance, { href: address({ trial: trial.id }) });
  return element("span", shown(trial, name), { className: name === "result" ? `result r${categories.indexOf(trial.result)}` : "" });
}

async function makeList() {
  const { default: DataTable } = await import(URL.createObjectURL(new Blob([data.library], { type: "text/javascript" })));
  const form = $("#filters").elements;
  for (const name of FILTERS) {
    form[name].append(...(name === "result" ? categories : distinct(trials, name)).map(value => new Option(value, value)));
  }
  const meanings = new Map([...document.querySelectorAll("#trials dt")].map(term => [term.textContent, term.nextElementSibling.textContent]));
  const sortKey = (trial, name) => (name === "result" ? categories.indexOf(trial.result) : trial[name] ?? -1);
  const columns = COLUMNS.filter(name => !(name in NUMBERS) || trials.some(trial => trial[name] !== null)).map(name => ({
    name,
    title: heading(name),
    type: name in NUMBERS || name === "result" ? "num" : "string",
    data: null,
    searchable: false,  // DataTables would read the text as markup in order to search it.
    className: name === "why" ? "long" : "",
    render: (_, purpose, trial) => (purpose === "display" ? cellOf(trial, name) : sortKey(trial, name)),
    createdCell: cell => (cell.dataset.label = heading(name)),
  }));
  const list = new DataTable("#list", {
    data: trials, columns, order: [], pageLength: 50, autoWidth: false, orderMulti: false,
    layout: { topStart: "info", topEnd: "paging", bottomStart: null, bottomEnd: "paging" },
    language: { entries: { _: "trials", 1: "trial" }, zeroRecords: "No trial matches." },
  });
  list.columns().every(function () { this.header().title = meanings.get(this.title()); });
  list.search.fixed("filters", (_, trial) =>
    FILTERS.every(name => [trial[name], ""].includes(form[name].value)) &&
    `${trial.id} ${trial.agent} ${trial.why}`.toLowerCase().includes(form.text.value.toLowerCase()));
  list.on("draw", () => {
    const [place, direction] = list.order()[0] ?? [];
    const order = direction ? [["sort", columns[place].name], ["order", direction]] : [];
    const page = list.page() ? [["page", list.page() + 1]] : [];
    const chosen = [...new FormData($("#filters"))].filter(([, value]) => value);
    if (!$("#trials").hidden) history.replaceState(null, "", address([["trials", ""], ...chosen, ...order, ...page]));
  });
  $("#filters").addEventListener("input", () => list.draw());
  $("#filters").addEventListener("submit", event => event.preventDefault());
  return { list, columns };
}

let madeList;
async function showList(parts) {
  const { list, columns } = await (madeList ??= makeList());
  for (const name of [...FILTERS, "text"]) $("#filters").elements[name].value = parts.get(name) ?? "";
  const place = columns.findIndex(column => column.name === parts.get("sort"));
  list.order(place < 0 ? [] : [[place, parts.get("order") === "desc" ? "desc" : "asc"]]).draw();
  if (parts.get("page") > 1) list.page(parts.get("page") - 1).draw("page");
}

const VIEWS = { trial: showTrial, compare: showComparison, trials: showList, figures() {}, overview() {} };

async function show() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const view = Object.keys(VIEWS).find(name => parts.has(name)) ?? "overview";
  document.querySelectorAll("main").forEach(main => (main.hidden = main.id !== view));
  document.querySelectorAll("nav a").forEach(link => link.classList.toggle("current", link.hash === `#${view}=`));
  await VIEWS[view](parts);
}

// A link leads to the top of its view. Going back leaves the scrolling to the browser.
addEventListener("click", ({ target }) => target.closest("a[href^='#']") && setTimeout(() => scrollTo(0, 0)));
addEventListener("hashchange", show);
await show();
