// The explorer. `listing` turns the view into an order of items, which both the list and an item's Next follow.
// It builds on site.js, and on the board's items.js, which defines BOARD.
"use strict";

const { systems, questions } = BOARD;
const grouped = questions.some((question) => question.items.length > 1);
const chosen = () => ticked("systems");
// The two systems that are set against each other, whichever are ticked.
function rivals() {
  const two = [...new Set(view.list("versus"))].map((system) => systems.indexOf(system));
  return two.length === 2 && !two.includes(-1) ? two : null;
}
const difference = (scores, [a, b]) => Number((scores[a] - scores[b]).toFixed(9));

// Words, without what differs from one typist to the next: marks, the forms of some letters and of digits, and
// punctuation, except that within an id.
const ALIKE = { ٱ: "ا", ى: "ي", ی: "ي", ک: "ك", ة: "ه", ہ: "ه", ھ: "ه" };
function wordsOf(text) {
  return text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}\u0640]/gu, "")
    .replace(/[ٱىیکةہھ]/g, (letter) => ALIKE[letter])
    .replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16)
    .replace(/\p{Pd}/gu, "-")
    .replace(/(?<=\d) *: *(?=\d)/g, ":")
    .replace(/(?<!\d)\p{P}|\p{P}(?!\d)/gu, " ")
    .match(/\S+/g) ?? [];
}

function versesOf(word) {
  const [, sura, first, last = first] = word.match(/^(\d+):(\d+)(?:-(\d+))?/) ?? [];
  return sura && { sura: Number(sura), first: Number(first), last: Number(last) };
}

// Verses find every range that holds one of them, an id is matched from its start, and a word anywhere.
function finder(typed) {
  if (!/^\d/.test(typed)) return (word) => word.includes(typed);
  if (!/^\d+:\d+(-\d+)?$/.test(typed)) return (word) => word.startsWith(typed);
  const wanted = versesOf(typed);
  return (word) => {
    const held = versesOf(word);
    return held?.sura === wanted.sura && held.first <= Math.max(wanted.first, wanted.last) && wanted.first <= held.last;
  };
}

for (const [at, question] of questions.entries()) {
  const mean = (system) => question.items.reduce((sum, item) => sum + item.scores[system], 0) / question.items.length;
  Object.assign(question, { number: String(at + 1), scores: systems.map((_, system) => mean(system)) });
}

// The questions that the search finds, each with the items that it finds there. `direct` says that the question's
// own words match, and `exact` that they are all that was typed.
function search() {
  const typed = wordsOf(view.get("q") ?? "");
  const finders = typed.map(finder);
  const found = questions.map((question) => {
    const asked = [question.id, question.text].map(wordsOf);
    const rest = finders.filter((finds) => !asked.flat().some(finds));
    const items = question.items.filter((item) => rest.every((finds) => (item.words ??= wordsOf(`${item.id} ${item.text}`)).some(finds)));
    return { question, items, direct: !rest.length, exact: typed.length > 0 && asked.some((words) => String(words) === String(typed)) };
  });
  return found.filter((group) => group.items.length);
}

// What the search finds, in order: by the sorted column, or else the closest match first. Without groups, or
// with two systems set against each other, each item stands alone.
function listing() {
  const [{ key, sign }, two] = [view.sort, rivals()];
  const values = { question: (one) => one.id };
  if (two) values.gap = (one) => difference(one.scores, two);
  else values.size = (one) => one.items?.length ?? 1;
  for (const system of chosen()) values[`of-${system}`] = (one) => one.scores[systems.indexOf(system)];
  const sorted = Object.hasOwn(values, key);
  const order = (a, b) => {
    if (sorted) return compare(values[key](a), values[key](b), sign);
    return two ? Math.abs(values.gap(b)) - Math.abs(values.gap(a)) : 0;
  };
  const closer = (a, b) => (sorted ? 0 : b.exact - a.exact || b.direct - a.direct);
  const [groups, mixed] = [search(), two && key !== "question"];
  if (!mixed) groups.sort((a, b) => closer(a, b) || order(a.question, b.question));
  const listed = groups.flatMap((group) => group.items.sort(order).map((item) => ({ ...group, item })));
  if (mixed) listed.sort((a, b) => closer(a, b) || order(a.item, b.item));
  return { groups, items: listed.map(({ item }) => item), flat: !grouped || two !== null };
}

function chooseTwo(selects) {
  for (const select of selects) {
    select.addEventListener("change", () => {
      const [a, b] = selects.map((one) => one.value);
      if (a && b && a !== b) view.set({ versus: [a, b], systems: [a, b], sort: null });
      else if (!select.value && rivals()) view.set({ versus: null, systems: null });
    });
  }
  let before;
  view.watch(() => {
    const two = rivals()?.map((system) => systems[system]) ?? ["", ""];
    if (String(two) !== before) selects.forEach((select, at) => (select.value = two[at]));
    before = String(two);
  });
}

function showColumns(table, scoresOf) {
  const rows = [...table.rows].map((row) => {
    const [size, cells] = [grouped && row.cells[1], [...row.cells].slice(grouped ? 2 : 1)];
    return { row, size, gap: cells.pop(), cells };
  });
  view.watch(() => {
    const [shown, two] = [chosen().map((system) => systems.indexOf(system)), rivals()];
    for (const { row, size, gap, cells } of rows) {
      cells.forEach((cell, system) => (cell.hidden = !shown.includes(system)));
      arrange(row, [...shown.map((system) => cells[system]), gap]);
      if (size) size.hidden = two !== null;
      gap.hidden = !two;
      if (two && scoresOf.has(row)) {
        const value = difference(scoresOf.get(row), two);
        gap.className = ["behind", "level", "ahead"][Math.sign(value) + 1];
        gap.textContent = ["−", "", "+"][Math.sign(value) + 1] + Math.abs(value).toFixed(3);
      }
    }
  });
}

function summary(items, noun, names) {
  const [total, two] = [questions.flatMap((question) => question.items).length, rivals()];
  if (!items.length) return "Nothing matches this search.";
  const found = items.length < total ? `The search finds ${items.length} of ${total} ${noun}s. ` : "";
  if (!two) return found.trim();
  const count = (sign) => items.filter((item) => Math.sign(difference(item.scores, two)) === sign).length;
  const [a, b] = two.map((system) => `\u2068${names[system]}\u2069`);
  const order = view.get("sort") || found ? "" : ` The ${noun}s that differ most come first.`;
  return `${found}${a} wins ${count(1)}, ties ${count(0)} and loses ${count(-1)} against ${b}.${order}`;
}

function showList(table, field, tally) {
  const rowOf = (one) => document.getElementById(`${one.items ? "question" : "item"}-${one.number}`);
  const names = all("th[data-name]", table).map((header) => header.dataset.name);
  const everyItem = questions.flatMap((question) => question.items);
  const fold = (question, open, hash) => {
    const [into, from] = open ? ["open", "shut"] : ["shut", "open"];
    const rest = (name) => (view.list(name) ?? []).filter((number) => number !== question.number);
    view.set({ [into]: [...rest(into), question.number], [from]: rest(from).length ? rest(from) : null }, { minor: true, hash });
  };

  for (const question of grouped ? questions : []) {
    const [button, wording] = all("button, .arabic", rowOf(question));
    for (const item of question.items) rowOf(item).cells[0].append(wording.cloneNode(true));
    button.hidden = false;
    button.parentElement.addEventListener("click", () => fold(question, button.ariaExpanded !== "true"));
  }
  // Back undoes a search, and not each of its letters.
  let typing = false;
  field.addEventListener("input", () => {
    view.set({ q: field.value || null, shut: null }, { minor: typing });
    typing = true;
  });
  field.addEventListener("blur", () => (typing = false));
  addEventListener("popstate", () => (typing = false));
  // The address names the item that the reader leaves for, so that Back finds the place again.
  table.tBodies[0].addEventListener("click", ({ target }) => {
    if (target.closest("a")) history.replaceState(null, "", `#${target.closest("tr").id}`);
  });

  sortingHeaders(table);
  const totals = [...table.tFoot.rows].map((row, at) => [row, BOARD.totals[at]]);
  showColumns(table, new Map([...everyItem.map((item) => [rowOf(item), item.scores]), ...totals]));
  view.watch(() => {
    const [{ groups, items, flat }, open, shut] = [listing(), view.list("open"), view.list("shut")];
    const [rows, shown] = [flat ? items.map(rowOf) : [], new Set(flat ? items.map(rowOf) : [])];
    for (const { question, items, direct } of flat ? [] : groups) {
      const wanted = !direct || open?.includes(question.number);
      const [row, expanded] = [rowOf(question), wanted && !shut?.includes(question.number)];
      row.querySelector("button").ariaExpanded = expanded;
      rows.push(row, ...items.map(rowOf));
      for (const one of [question, ...(expanded ? items : [])]) shown.add(rowOf(one));
    }
    for (const row of table.tBodies[0].rows) row.hidden = !shown.has(row);
    arrange(table.tBodies[0], rows);
    table.classList.toggle("flat", flat);
    table.hidden = !items.length;
    tally.textContent = summary(items, tally.dataset.noun, names);
    tally.hidden = !tally.textContent;
    if (field.value !== (view.get("q") ?? "")) field.value = view.get("q") ?? "";
  });

  // The item that the address names is unfolded, and shown once the font has given the rows their heights.
  const showNamed = async () => {
    const item = everyItem.find((one) => location.hash === `#item-${one.number}`);
    for (const row of table.tBodies[0].rows) row.classList.toggle("returned", `#${row.id}` === location.hash);
    if (!item) return;
    if (rowOf(item).hidden) fold(questions.find((question) => question.items.includes(item)), true, location.hash);
    await document.fonts.ready;
    rowOf(item).scrollIntoView({ block: "center" });
    rowOf(item).querySelector("a").focus({ preventScroll: true });
  };
  for (const event of ["load", "hashchange"]) addEventListener(event, showNamed);
}

function showItem(steps, answers) {
  const cards = [...answers.children];
  view.watch(() => {
    const shown = chosen().map((system) => cards[systems.indexOf(system)]);
    for (const card of cards) card.hidden = !shown.includes(card);
    arrange(answers, shown);
    const { items } = listing();
    const at = items.findIndex((item) => item.number === Number(steps.dataset.item));
    for (const link of at < 0 ? [] : all("a[rel]", steps)) {
      const other = items[at + (link.rel === "next" ? 1 : -1)];
      link.hidden = !other;
      if (other) link.href = other.page;
    }
  });
}

if (find("table.explorer")) {
  showList(find("table.explorer"), find("#search"), find("#tally"));
  chooseTwo(all("#versus select"));
} else showItem(find(".steps"), find("#answers"));
view.watch(() => (find("#nobody").hidden = chosen().length > 0));
