// The explorer: choosing systems, setting two against each other, searching, and opening questions.
// It builds on site.js.
"use strict";

const systems = all("[data-filter=systems] input").map((box) => box.value);
const chosen = () => view.list("systems")?.filter((system) => systems.includes(system)) ?? systems;

// Vowel marks, tatweel and the forms of alef, ya and ta marbuta differ from one typist to the next.
function folded(text) {
  const bare = text.toLowerCase().normalize("NFKD").replace(/[\p{M}\u0640]/gu, "");
  return bare.replaceAll("ٱ", "ا").replaceAll("ى", "ي").replaceAll("ة", "ه");
}

function chooseTwo(selects) {
  for (const select of selects) {
    select.addEventListener("change", () => {
      const [a, b] = selects.map((one) => one.value);
      if (a && b && a !== b) view.set("systems", [a, b]);
      else if (!select.value) view.set("systems", null);
    });
  }
  let before;
  view.watch(() => {
    const two = chosen().length === 2 ? chosen() : ["", ""];
    if (String(two) !== before) selects.forEach((select, at) => (select.value = two[at]));
    before = String(two);
  });
}

function showColumns(table, tally) {
  const headers = all("th[data-system]", table.tHead);
  const gap = table.querySelector("th[data-key=gap]");
  const questions = all("tbody", table).map((body) => body.rows[0]);
  view.watch(() => {
    const shown = chosen().map((system) => headers.find((header) => header.dataset.system === system));
    const two = shown.length === 2;
    for (const row of table.rows) {
      for (const header of headers) row.cells[header.cellIndex].hidden = !shown.includes(header);
      const cell = row.cells[gap.cellIndex];
      cell.hidden = !two;
      if (!two || cell === gap) continue;
      const [a, b] = shown.map((header) => Number(row.cells[header.cellIndex].style.getPropertyValue("--v")));
      cell.dataset.value = a - b;
      cell.className = ["behind", "level", "ahead"][Math.sign(a - b) + 1];
      cell.textContent = ["−", "", "+"][Math.sign(a - b) + 1] + Math.abs(a - b).toFixed(3);
    }
    tally.hidden = !two;
    if (!two) return;
    const count = (state) => questions.filter((row) => row.cells[gap.cellIndex].className === state).length;
    const [a, b] = shown.map((header) => `\u2068${header.dataset.name}\u2069`);
    tally.textContent =
      `The difference is ${a} minus ${b}. Of ${questions.length} questions, ` +
      `the first wins ${count("ahead")}, ties ${count("level")} and loses ${count("behind")}.`;
  });
}

function showRows(table, search, nothing) {
  const groups = all("tbody", table).map((body) => {
    const [head, ...rows] = body.rows;
    const text = (row) => folded(`${row.cells[0].textContent} ${row.dataset.text ?? ""}`);
    const items = rows.map((row) => ({ row, text: text(row) }));
    return { body, id: body.dataset.question, text: text(head), items, button: head.querySelector("button") };
  });
  for (const { id, button } of groups.filter((group) => group.button)) {
    button.hidden = false;
    button.addEventListener("click", () => {
      const open = new Set(view.list("open"));
      if (!open.delete(id)) open.add(id);
      view.set("open", open.size ? [...open] : null);
    });
    button.parentElement.addEventListener("click", (event) => event.target === button || button.click());
  }
  search.value = view.get("q") ?? "";
  search.addEventListener("input", () => view.set("q", search.value || null));
  view.watch(() => {
    const words = folded(view.get("q") ?? "").split(/\s+/).filter(Boolean);
    const matches = (text) => words.every((word) => text.includes(word));
    for (const { body, id, text, items, button } of groups) {
      // A question that is found only through its passages shows those, unless the reader has closed it.
      const found = items.filter((item) => matches(`${text} ${item.text}`));
      const open = matches(text) === (view.list("open")?.includes(id) ?? false);
      body.hidden = !matches(text) && !found.length;
      for (const item of items) item.row.hidden = !(open && found.includes(item));
      button?.setAttribute("aria-expanded", open);
    }
    nothing.hidden = groups.some((group) => !group.body.hidden);
    table.parentElement.hidden = !nothing.hidden;
  });
}

const table = document.querySelector("table.explorer");
if (table) {
  showColumns(table, document.querySelector("#tally"));
  showRows(table, document.querySelector("#search"), document.querySelector("#nothing"));
  chooseTwo(all("#versus select"));
}
view.watch(() => {
  for (const card of all("article[data-system]")) card.hidden = !chosen().includes(card.dataset.system);
  document.querySelector("#nobody").hidden = chosen().length > 0;
  // The view travels from the list to an item, from one item to the next, and back.
  for (const link of all("table.explorer a, .steps a")) link.search = view.query;
});
