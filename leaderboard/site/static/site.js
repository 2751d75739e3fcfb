// Sorting and filtering, kept in the page's address so that a view survives a reload and can be cited.
// Every page is complete without this script.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const find = (selector) => document.querySelector(selector);
const root = new URL("..", document.currentScript.src);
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
  // `null` stands for the default, which the address leaves out.
  set(changes) {
    const values = this.values;
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) values.delete(name);
      else values.set(name, value);
    }
    history.replaceState(null, "", location.pathname + (values.size ? `?${queryOf(values)}` : ""));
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

function makeSortable(table) {
  const [chosen, rows] = [sortingHeaders(table), [...table.tBodies[0].rows]];
  view.watch(() => {
    const [header, { sign }] = [chosen(), view.sort];
    const value = (row) => {
      const cell = row.cells[header.cellIndex];
      const text = cell.dataset.value ?? cell.textContent.trim();
      return header.dataset.sort === "text" ? text : parseFloat(text.replace("−", "-").replace("≥", ""));
    };
    arrange(table.tBodies[0], header ? [...rows].sort((a, b) => compare(value(a), value(b), sign)) : rows);
  });
}

// A frame too narrow for its table says so, and brings into sight the column that explains the order.
function makeFrame(frame) {
  const cue = Object.assign(document.createElement("p"), { className: "cue", ariaHidden: "true" });
  const [head, pinned] = [frame.querySelector("thead"), frame.querySelector("thead .pinned")];
  frame.before(cue);
  const measure = () => {
    const [before, after] = [frame.scrollLeft > 1, frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1];
    cue.hidden = !before && !after;
    cue.textContent = `${before ? "← " : ""}More columns${after ? " →" : ""}`;
    // What takes the focus is scrolled clear of the sticky header and column.
    document.documentElement.style.setProperty("--head", `${head.offsetHeight}px`);
    frame.style.setProperty("--pinned", `${pinned.offsetWidth}px`);
  };
  frame.addEventListener("scroll", measure);
  // Firefox is content when any part of it shows.
  frame.addEventListener("focusin", ({ target }) => target.matches("tbody :focus-visible") && target.scrollIntoView({ block: "nearest" }));
  const sizes = new ResizeObserver(() => requestAnimationFrame(measure));
  [frame, head].forEach((part) => sizes.observe(part));
  view.watch(() => {
    const header = head.querySelector("[aria-sort]:not([hidden])") ?? head.querySelector("[data-orders]");
    const beyond = header && header.getBoundingClientRect().right - frame.getBoundingClientRect().left - frame.clientWidth;
    if (beyond > 0) frame.scrollLeft += beyond;
    measure();
  });
}

// What is ticked keeps the order in which it was chosen.
function makeBoxes(fieldset) {
  const name = fieldset.dataset.filter;
  const boxes = all("input", fieldset);
  fieldset.addEventListener("change", () => {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    const kept = (view.list(name) ?? []).filter((value) => ticked.includes(value));
    view.set({ [name]: ticked.length < boxes.length ? [...new Set([...kept, ...ticked])] : null });
  });
  view.watch(() => boxes.forEach((box) => (box.checked = view.list(name)?.includes(box.value) ?? true)));
}

function filterStandings(empty) {
  const [names, rows, dots] = [["entry", "score"], all(".standings tbody tr"), all(".lane li")];
  const showAll = () => view.set({ entry: null, score: null });
  view.watch(() => {
    const lists = Object.fromEntries(names.map((name) => [name, view.list(name)]));
    const passes = (run, filters) => filters.every((name) => lists[name]?.includes(run.dataset[name]) ?? true);
    for (const run of [...rows, ...dots]) run.hidden = !passes(run, names);
    for (const lane of all(".lane")) lane.hidden = !lane.querySelector("li:not([hidden])");
    // A box counts the rows that it adds to those of the other filter.
    for (const name of names) {
      const offered = rows.filter((row) => passes(row, names.filter((other) => other !== name)));
      for (const label of all(`[data-filter=${name}] label`)) {
        label.lastChild.textContent = offered.filter((row) => row.dataset[name] === label.dataset[name]).length;
      }
    }
    const shown = rows.filter((row) => !row.hidden).length;
    find("#count").textContent = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
    empty.hidden = shown > 0;
    for (const part of all("[data-filtered]")) part.hidden = !shown;
  });
  empty.querySelector("button").addEventListener("click", showAll);
  for (const link of all('a[href^="#reference"]')) {
    link.addEventListener("click", () => find(link.hash).hidden && showAll());
  }
}

// Within a board, the view of its standings travels as `back`, and the explorer's travels among its pages.
function carryView() {
  const section = document.body.dataset.section;
  const links = all("a[data-leads]").map((link) => [link, link.search]);
  view.watch(() => {
    const back = section === "standings" ? queryOf(view.values) : view.get("back");
    for (const [link, own] of links) {
      const values = link.dataset.leads === section && section === "explorer" ? view.values : new URLSearchParams(own);
      if (back) values.set("back", back);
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

// After the explorer's own script, which lays out the columns that a frame measures.
document.addEventListener("DOMContentLoaded", () => {
  all(".controls").forEach((controls) => (controls.hidden = false));
  all("[data-filter]").forEach(makeBoxes);
  all("[data-empty]").forEach(filterStandings);
  all("table[data-sortable]").forEach(makeSortable);
  all(".scroll").forEach(makeFrame);
  carryView();
  if (root.protocol === "file:") all("a[download]").forEach(saveOffline);
  for (const tab of all(".tabs [aria-current]")) {
    tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.offsetWidth) / 2;
  }
});
