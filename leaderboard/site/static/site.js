// Sorting and filtering, kept in the page's address so that a view survives a reload and can be cited.
// Every page is complete without this script.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const view = {
  values: new URLSearchParams(location.search),
  get(name) {
    return this.values.get(name);
  },
  list(name) {
    return this.get(name)?.split(",").filter(Boolean);
  },
  // `null` stands for the default, which the address leaves out.
  set(name, value) {
    if (value === null) this.values.delete(name);
    else this.values.set(name, value);
    history.replaceState(null, "", location.pathname + this.query);
    document.dispatchEvent(new Event("viewchange"));
  },
  get query() {
    const text = String(this.values).replaceAll("%2C", ",");
    return text && `?${text}`;
  },
  watch(draw) {
    document.addEventListener("viewchange", draw);
    draw();
  },
};

function sortValue(cell, kind) {
  const text = cell.dataset.value ?? cell.textContent.trim();
  return kind === "text" ? text : parseFloat(text.replace("−", "-"));
}

// A table with several bodies is sorted twice over: the bodies by their first rows, and the rows under each.
function makeSortable(table) {
  const name = table.dataset.sortable;
  const headers = all("th[data-sort]", table.tHead);
  const initial = headers.find((header) => header.hasAttribute("aria-sort"));
  const grouped = "grouped" in table.dataset;
  const bodies = all("tbody", table).map((body) => [body, [...body.rows].slice(grouped ? 1 : 0)]);

  for (const header of headers) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const now = header.getAttribute("aria-sort");
      const descending = now ? now === "ascending" : header.dataset.sort === "descending";
      view.set(name, (descending ? "-" : "") + header.dataset.key);
    });
  }

  view.watch(() => {
    const wanted = view.get(name) ?? "";
    const chosen = headers.find((other) => other.dataset.key === wanted.replace(/^-/, ""));
    const header = chosen ?? initial;
    if (!header) return;
    const sign = chosen && wanted.startsWith("-") ? -1 : 1;
    const kind = header.dataset.sort;
    const order = (rowA, rowB) => {
      const [a, b] = [rowA, rowB].map((row) => sortValue(row.cells[header.cellIndex], kind));
      if (kind === "text") return sign * a.localeCompare(b, undefined, { numeric: true });
      // Rows without a figure stay last, whichever way the column runs.
      return isNaN(a) - isNaN(b) || sign * (a - b) || 0;
    };
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    for (const [body, rows] of bodies) arrange(body, [...rows].sort(order));
    if (grouped) arrange(table, bodies.map(([body]) => body).sort((a, b) => order(a.rows[0], b.rows[0])));
  });
}

// Moving an element takes the focus from it, so what is already in order stays put.
function arrange(parent, children) {
  const present = [...parent.children].slice(-children.length);
  if (children.some((child, at) => child !== present[at])) parent.append(...children);
}

function makeBoxes(fieldset) {
  const name = fieldset.dataset.filter;
  const boxes = all("input", fieldset);
  fieldset.addEventListener("change", () => {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    view.set(name, ticked.length < boxes.length ? ticked.join() : null);
  });
  view.watch(() => boxes.forEach((box) => (box.checked = view.list(name)?.includes(box.value) ?? true)));
}

function filterStandings(empty) {
  const runs = all("[data-filtered] [data-entry][data-score]");
  const showAll = () => ["entry", "score"].forEach((name) => view.set(name, null));
  view.watch(() => {
    const wanted = ["entry", "score"].map((name) => [name, view.list(name)]);
    for (const run of runs) run.hidden = wanted.some(([name, list]) => list && !list.includes(run.dataset[name]));
    for (const lane of all(".lane")) lane.hidden = !lane.querySelector("li:not([hidden])");
    empty.hidden = runs.some((run) => !run.hidden);
    for (const part of all("[data-filtered]")) part.hidden = !empty.hidden;
  });
  empty.querySelector("button").addEventListener("click", showAll);
  for (const link of all('a[href^="#reference"]')) {
    link.addEventListener("click", () => document.querySelector(link.hash).hidden && showAll());
  }
}

// A page that several boards share is told by its address which board the reader came from.
function keepBoard(masthead) {
  const places = new Map(Object.entries(JSON.parse(masthead.dataset.boards))).get(view.get("board"));
  for (const link of places ? all("[data-leads]", masthead) : []) {
    const address = places[link.dataset.leads];
    link.hidden = !address;
    if (address) link.href = masthead.dataset.root + address;
  }
}

// A section that the reader opens or closes stays so.
function keepOpen(details) {
  const [name, initial] = [`open-${details.id}`, details.open];
  details.open = (view.get(name) ?? String(initial)) === "true";
  details.addEventListener("toggle", () => view.set(name, details.open === initial ? null : details.open));
}

// After the explorer's own script, whose differences must be in their cells before a table is sorted by them.
document.addEventListener("DOMContentLoaded", () => {
  all("[data-filter]").forEach(makeBoxes);
  all("[data-empty]").forEach(filterStandings);
  all("table[data-sortable]").forEach(makeSortable);
  all("details[id]").forEach(keepOpen);
  all(".controls").forEach((controls) => (controls.hidden = false));
  all("[data-boards]").forEach(keepBoard);
});
