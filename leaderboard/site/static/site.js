// Sorting and filtering. Every page is complete without them.
"use strict";

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  headers.forEach((header, column) => {
    const kind = header.dataset.sort;
    if (!kind) return;
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const first = kind === "descending" ? "descending" : "ascending";
      const second = first === "ascending" ? "descending" : "ascending";
      const order = header.getAttribute("aria-sort") === first ? second : first;
      const sign = order === "ascending" ? 1 : -1;
      const sorted = [...rows].sort((rowA, rowB) => {
        const [a, b] = [rowA, rowB].map((row) => row.cells[column].textContent.trim());
        if (kind === "text") return sign * a.localeCompare(b, undefined, { numeric: true });
        // Rows without a figure stay last, whichever way the column runs.
        return isNaN(a) - isNaN(b) || sign * (a - b) || 0;
      });
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", order);
      table.tBodies[0].append(...sorted);
    });
  });
}

function makeFilter(fieldset) {
  const key = fieldset.dataset.filters;
  const boxes = [...fieldset.querySelectorAll("input")];
  // The explorer's choice travels in the address, from one pair to the next.
  const remembers = "remember" in fieldset.dataset;
  const apply = () => {
    const off = boxes.filter((box) => !box.checked).map((box) => box.value);
    for (const item of document.querySelectorAll(`[data-${key}]`)) item.hidden = off.includes(item.dataset[key]);
    if (!remembers) return;
    for (const link of document.querySelectorAll("a[rel=prev], a[rel=next]")) {
      link.hash = off.length ? `hide=${off.join(",")}` : "";
    }
  };
  if (remembers && location.hash.startsWith("#hide=")) {
    const off = location.hash.slice("#hide=".length).split(",");
    for (const box of boxes) box.checked = !off.includes(box.value);
  }
  fieldset.addEventListener("change", apply);
  window.addEventListener("pageshow", apply);
  fieldset.hidden = false;
}

document.querySelectorAll("table[data-sortable]").forEach(makeSortable);
document.querySelectorAll("[data-filters]").forEach(makeFilter);
