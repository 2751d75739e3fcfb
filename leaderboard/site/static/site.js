// Sorting and filtering, kept in the page's address so that a view survives a reload and can be cited.
// Every page is complete without this script.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const find = (selector) => document.querySelector(selector);
const root = new URL("..", document.currentScript.src);
const GRACE = 3 * 60 * 60 * 1000; // how late a scheduled build may be
const queryOf = (values) => String(values).replaceAll("%2C", ",");

// The address is the only state: whatever changes it, a control or the Back button, redraws the page.
const view = {
  get values() {
    return new URLSearchParams(location.search);
  },
  get(name) {
    return this.values.get(name);
  },
  list(name) {
    return this.get(name)?.split(",").filter(Boolean);
  },
  // Those of the `offered` values that the address names. A view from another board may name only others.
  among(name, offered) {
    const named = this.list(name);
    const known = [...new Set(named)].filter((value) => offered.includes(value));
    return known.length || named?.length === 0 ? known : offered;
  },
  // `null` stands for the default, which the address leaves out. Back undoes a change, unless it is `minor`.
  set(changes, { minor = false, hash = "" } = {}) {
    const values = this.values;
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) values.delete(name);
      else values.set(name, value);
    }
    const address = Object.assign(new URL(location), { search: queryOf(values), hash });
    history[minor ? "replaceState" : "pushState"](null, "", address);
    dispatchEvent(new Event("viewchange"));
  },
  watch(draw) {
    for (const event of ["viewchange", "popstate"]) addEventListener(event, () => draw());
    draw();
  },
  get sort() {
    const text = this.get("sort") ?? "";
    return { key: text.replace(/^-/, ""), sign: text.startsWith("-") ? -1 : 1 };
  },
};

// Texts and figures, of which a missing one stays last whichever way the column runs.
function compare(a, b, sign) {
  if (typeof a === "string") return sign * a.localeCompare(b, undefined, { numeric: true });
  return isNaN(a) - isNaN(b) || sign * (a - b) || 0;
}

// Moving an element takes the focus and the reader's place from it, so what is already in order stays put.
function arrange(parent, children) {
  const wanted = new Set(children);
  const present = [...parent.children].filter((child) => wanted.has(child));
  if (children.some((child, at) => child !== present[at])) parent.append(...children);
}

// The headers set the view's `sort`, and show it. Returns a function that gives the header in force.
function sortingHeaders(table) {
  const headers = all("th[data-sort]", table.tHead);
  const initial = headers.find((header) => header.hasAttribute("aria-sort"));
  const chosen = () => headers.find((header) => header.dataset.key === view.sort.key);
  for (const header of headers) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const now = header.getAttribute("aria-sort");
      const descending = now ? now === "ascending" : header.dataset.sort === "descending";
      view.set({ sort: (descending ? "-" : "") + header.dataset.key });
    });
  }
  view.watch(() => {
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    (chosen() ?? initial)?.setAttribute("aria-sort", chosen() && view.sort.sign < 0 ? "descending" : "ascending");
  });
  return chosen;
}

// A cell sorts by what leads it, and not by its small print.
function sortValue(row, header) {
  const cell = row.cells[header.cellIndex];
  const text = cell.firstChild.textContent.trim();
  return header.dataset.sort === "text" ? text : parseFloat(text.replace("−", "-").replace("≥", ""));
}

function makeSortable(table) {
  const [chosen, rows] = [sortingHeaders(table), [...table.tBodies[0].rows]];
  view.watch(() => {
    const [header, { sign }] = [chosen(), view.sort];
    const values = new Map(header && rows.map((row) => [row, sortValue(row, header)]));
    arrange(table.tBodies[0], header ? [...rows].sort((a, b) => compare(values.get(a), values.get(b), sign)) : rows);
    // Sorted by a measure that doesn't rank the board, each figure shows its own place.
    for (const cell of all("[data-place]", table)) delete cell.dataset.place;
    for (const [row, value] of header?.hasAttribute("data-places") ? values : []) {
      if (!isNaN(value)) row.cells[header.cellIndex].dataset.place = 1 + [...values.values()].filter((other) => other > value).length;
    }
  });
}

const boxesOf = (name) => all(`[data-filter=${name}] input`);
const ticked = (name) => view.among(name, boxesOf(name).map((box) => box.value));

// What is ticked keeps the order in which it was chosen.
function makeBoxes(fieldset) {
  const name = fieldset.dataset.filter;
  fieldset.addEventListener("change", ({ target: box }) => {
    const values = box.checked ? [...ticked(name), box.value] : ticked(name).filter((value) => value !== box.value);
    view.set({ [name]: values.length < boxesOf(name).length ? values : null });
  });
  view.watch(() => boxesOf(name).forEach((box) => (box.checked = ticked(name).includes(box.value))));
}

// A row may be of several kinds, and one ticked kind lets it pass. The row that the address names always does.
function filterStandings(empty) {
  const [names, rows, dots] = [["entry", "score"], all(".standings tbody tr"), all(".lane li")];
  const is = (run, name, kinds) => run.dataset[name].split(" ").some((kind) => kinds.includes(kind));
  view.watch(() => {
    const kinds = Object.fromEntries(names.map((name) => [name, ticked(name)]));
    const passes = (run, filters) => filters.every((name) => is(run, name, kinds[name]));
    for (const run of [...rows, ...dots]) run.hidden = !passes(run, names) && location.hash !== `#${run.id}`;
    for (const lane of all(".lane")) lane.hidden = !lane.querySelector("li:not([hidden])");
    // A box counts its rows among those that the other filter lets pass.
    for (const name of names) {
      const offered = rows.filter((row) => passes(row, names.filter((other) => other !== name)));
      for (const box of boxesOf(name)) box.nextElementSibling.textContent = offered.filter((row) => is(row, name, [box.value])).length;
    }
    const shown = rows.filter((row) => !row.hidden).length;
    find("#count").textContent = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
    empty.hidden = shown > 0;
    for (const part of all("[data-filtered]")) part.hidden = !shown;
  });
  empty.querySelector("button").addEventListener("click", () => view.set({ entry: null, score: null }));
  for (const link of all('a[href^="#row"]')) {
    link.addEventListener("click", () => [find(link.hash), ...all("[data-filtered]")].forEach((part) => (part.hidden = false)));
  }
}

// A page's view travels to the pages of its section, and that of the standings to all others, as `back`.
function carryView() {
  const section = document.body.dataset.section;
  const links = all("a[data-leads]").map((link) => [link, link.search]);
  view.watch(() => {
    const back = section === "standings" ? queryOf(view.values) : view.get("back");
    for (const [link, own] of links) {
      const values = link.dataset.leads === section ? view.values : new URLSearchParams(own);
      if (back) values.set("back", back);
      if (link.closest(".tabs")) ["open", "shut"].forEach((name) => values.delete(name)); // they count one board's questions
      link.search = link.dataset.leads === "standings" ? (back ?? "") : queryOf(values);
    }
  });
}

// From file://, a browser shows a file that it is asked to save, and lets a page read only scripts.
// So every download has a copy as a script, whose bytes are saved under the file's name.
function saveOffline(link) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const script = document.createElement("script");
    script.src = `${root}offline/${link.href.slice(root.href.length)}.js`;
    script.onerror = () => location.assign(link.href);
    script.onload = async () => {
      const deflated = new Blob([Uint8Array.from(atob(script.deflated), (byte) => byte.charCodeAt(0))]);
      const file = await new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate"))).blob();
      const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
      Object.assign(document.createElement("a"), { href, download: link.pathname.split("/").pop() }).click();
    };
    document.head.append(script);
  });
}

// After the explorer's own script, which sets links that the view travels along.
document.addEventListener("DOMContentLoaded", () => {
  all(".controls").forEach((controls) => (controls.hidden = false));
  all("[data-filter]").forEach(makeBoxes);
  all("[data-empty]").forEach(filterStandings);
  all("table[data-sortable]").forEach(makeSortable);
  // A schedule that failed leaves the page sealed, so the reader's clock has to tell.
  for (const notice of all("[data-due]")) notice.hidden = Date.now() < Date.parse(notice.dataset.due) + GRACE;
  carryView();
  if (root.protocol === "file:") all("a[download]").forEach(saveOffline);
  const [tabs, tab] = [find(".tabs"), find(".tabs [aria-current]")];
  if (tab) tabs.scrollLeft = tab.offsetLeft - (tabs.clientWidth - tab.offsetWidth) / 2;
  // Firefox leaves the focus under a sticky header, as long as it is in the window.
  addEventListener("focusin", ({ target }) => target.matches("tbody :focus-visible") && target.scrollIntoView({ block: "nearest" }));
});
