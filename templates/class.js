// Sorts, searches, filters and pages each listing of the class page and the study page. Rows are
// kept as text, and only those on show are in the document, so a class of thousands stays quick.
"use strict";
const MORE_ROWS = 500;
const PRINTED_ROWS = 3000;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };
const cellsOf = (row) => row.split(/<t[hd][^>]*>/).slice(1);
const groupOf = (row) => /^<th data-group="(\d+)"/.exec(row)?.[1];
const textOf = (html) => html.replace(/<[^>]*>/g, "").replace(/&[#\w]+;/g, (name) => ENTITIES[name] ?? " ");

// Searching

// These letters are not a plain letter and an accent, so Unicode does not take them apart.
const AS_TYPED = { æ: "ae", ð: "d", đ: "d", ħ: "h", ł: "l", ŋ: "n", ø: "o", œ: "oe", þ: "th", ŧ: "t", ə: "e" };

function wordsOf(text) {
  return text
    .replace(/['`´‘’′ʹʻʼʾʿ]/g, "")
    .normalize("NFKD")
    .toUpperCase() // By way of capitals, ß becomes ss and ı becomes i.
    .toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .replace(/[^ -~]/g, (letter) => AS_TYPED[letter] ?? letter)
    .split(/[\s\p{P}]+/u)
    .filter(Boolean);
}

// "ann" starts "anna", but a number is whole: 2 is 002, and is not 20.
function starts(typed, word) {
  const [start, whole] = [typed, word].map((each) => each.replace(/^0+(?=\d)/, ""));
  return whole.startsWith(start) && !/^\d\d$/.test(start.at(-1) + whole.charAt(start.length));
}

// Rows in which one cell has all the words come alone, so that "Section 2" does not also find
// every ID with a 2 in it. If there are none, the words may be anywhere in a row.
function searched(rows, query, headings, wordsByCell) {
  const typed = wordsOf(query);
  if (!typed.length) return rows;
  const fits = (cell, column) => {
    const wanted = typed.filter((each) => each !== headings[column]);
    return (wanted.length ? wanted : typed).every((each) => cell.some((word) => starts(each, word)));
  };
  const best = rows.filter((row) => wordsByCell(row).some(fits));
  if (best.length) return best;
  return rows.filter((row) => {
    const text = wordsByCell(row).map((cell) => cell.join("")).join(" ");
    return typed.every((each) => text.includes(each));
  });
}

// Sorting

function figureIn(text) {
  const found = /^(under |over )?([-+]?[\d.]+)/.exec(text);
  return found ? Number(found[2]) + ({ "under ": -0.5, "over ": 0.5 }[found[1]] ?? 0) : null;
}

function sorted(rows, column, isText, direction) {
  const read = isText ? (text) => text.trim() || null : figureIn;
  const compare = isText ? collator.compare : (one, other) => one - other;
  const keyed = rows.map((row) => [read(textOf(cellsOf(row)[column])), row]);
  const known = keyed.filter(([key]) => key !== null);
  known.sort(([one], [other]) => direction * compare(one, other));
  return [...known, ...keyed.filter(([key]) => key === null)].map(([, row]) => row);
}

// The reader's place is kept in the browser's history, so that Back and Reload return to it.

const place = history.state ?? { group: null, listings: {} };
const remember = () => history.replaceState(place, "");
for (const event of ["click", "change", "hashchange"]) addEventListener(event, remember);

const filters = [...document.querySelectorAll(".filter select")];
const chosenGroup = () => filters[0]?.value ?? "";

// Sets one listing up, and returns the function that shows its rows.
function activated(listing) {
  const box = listing.querySelector(".scroll");
  const body = listing.querySelector("tbody");
  const headings = [...listing.querySelectorAll("thead th")];
  const titles = headings.map((heading) => heading.textContent.trim());
  const isText = headings.map((heading, column) => column === 0 || heading.matches(".text"));
  const searchedTitles = titles.filter((_, column) => isText[column]).map((title) => title.toLowerCase());
  const status = make("span", { className: "soft", role: "status" });
  const more = make("button", { className: "more", type: "button", textContent: "Show more" });
  const fresh = { sorts: [], query: "", limit: Number(listing.dataset.first), left: 0 };
  const own = (place.listings[box.getAttribute("aria-label")] ??= fresh);
  const words = new Map();
  let rows = (body.innerHTML + listing.querySelector("script").text).split("<tr>").slice(1);

  const wordsByCell = (row) => {
    if (!words.has(row)) {
      words.set(row, cellsOf(row).filter((_, column) => isText[column]).map(textOf).map(wordsOf));
    }
    return words.get(row);
  };
  const show = (most = own.limit) => {
    const group = chosenGroup();
    const members = group ? rows.filter((row) => (groupOf(row) ?? group) === group) : rows;
    const found = searched(members, own.query, searchedTitles, wordsByCell);
    const shown = found.slice(0, most);
    body.innerHTML = shown.map((row) => `<tr>${row}`).join("");
    more.hidden = shown.length === found.length;
    const scope = (own.query.trim() && ` found for “${own.query.trim()}”`)
      + (group && groupOf(rows[0]) ? ` in ${filters[0].selectedOptions[0].text}` : "");
    const count = found.length ? `Showing ${shown.length} of ${found.length}` : "Nobody";
    status.textContent = more.hidden && !scope ? "" : `${count}${scope}.`;
  };
  const sort = ({ title, order }) => {
    const column = titles.indexOf(title);
    if (column < 0) return; // The page was made again without that column.
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", order);
    rows = sorted(rows, column, isText[column], order === "descending" ? -1 : 1);
  };

  headings.forEach((heading, column) => {
    const title = titles[column];
    const button = make("button", { type: "button", textContent: title });
    heading.replaceChildren(button);
    button.onclick = () => {
      const order = heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
      own.sorts = [...own.sorts.filter((each) => each.title !== title), { title, order }];
      sort({ title, order });
      show();
    };
  });
  if ("search" in listing.dataset) {
    const label = make("label");
    const input = make("input", { type: "search", autocomplete: "off", value: own.query });
    const prompt = listing.dataset.search || "Search by name, ID or section";
    label.append(make("span", { className: "soft", textContent: prompt }), input);
    listing.prepend(label);
    input.oninput = () => {
      own.query = input.value;
      show();
    };
  }
  more.onclick = () => {
    own.limit += MORE_ROWS;
    show();
  };
  box.addEventListener("click", () => (own.left = box.scrollLeft));
  addEventListener("beforeprint", () => show(Math.max(own.limit, PRINTED_ROWS)));
  addEventListener("afterprint", () => show());
  listing.append(status, more);
  own.sorts.forEach(sort);
  show();
  if (own.left) box.scrollLeft = own.left;
  return show;
}

function chooseGroup(name) {
  place.group = name;
  for (const filter of filters) {
    filter.selectedIndex = Math.max([...filter.options].findIndex((each) => each.text === name), 0);
    filter.parentElement.hidden = false;
  }
}

chooseGroup(place.group);
const shows = [...document.querySelectorAll(".listing")].map(activated);
for (const filter of filters) {
  filter.onchange = () => {
    // The lists above change their length, which must not move the page under the reader.
    const top = filter.getBoundingClientRect().top;
    chooseGroup(filter.selectedOptions[0].text);
    shows.forEach((show) => show());
    scrollBy(0, filter.getBoundingClientRect().top - top);
  };
}
