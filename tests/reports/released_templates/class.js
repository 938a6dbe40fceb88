// Sorts, searches and pages each listing. Rows are kept as text, and only those on show are
// in the document, so a class of thousands stays quick.
"use strict";
const MORE_ROWS = 500;
const PRINTED_ROWS = 3000;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };
const cellsOf = (row) => row.split(/<t[hd][^>]*>/).slice(1);
const textOf = (html) => html.replace(/<[^>]*>/g, "").replace(/&[#\w]+;/g, (name) => ENTITIES[name] ?? " ");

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

for (const listing of document.querySelectorAll(".listing")) {
  const body = listing.querySelector("tbody");
  const headings = [...listing.querySelectorAll("thead th")];
  const status = make("span", { className: "soft", role: "status" });
  const more = make("button", { className: "more", type: "button", textContent: "Show more" });
  const isText = headings.map((heading, column) => column === 0 || heading.matches(".text"));
  const texts = new Map();
  let rows = (body.innerHTML + listing.querySelector("script").text).split("<tr>").slice(1);
  let limit = Number(listing.dataset.first);
  let words = [];

  const matches = (row) => {
    if (!texts.has(row)) {
      texts.set(row, plain(textOf(cellsOf(row).filter((_, column) => isText[column]).join(" "))));
    }
    return words.every((word) => texts.get(row).includes(word));
  };
  const show = (most = limit) => {
    const found = words.length ? rows.filter(matches) : rows;
    const shown = found.slice(0, most);
    body.innerHTML = shown.map((row) => `<tr>${row}`).join("");
    more.hidden = shown.length === found.length;
    const count = `Showing ${shown.length} of ${found.length}${words.length ? " found" : ""}.`;
    status.textContent = !found.length ? "Nobody found." : more.hidden && !words.length ? "" : count;
  };

  headings.forEach((heading, column) => {
    const button = make("button", { type: "button", textContent: heading.textContent.trim() });
    heading.replaceChildren(button);
    button.onclick = () => {
      const descending = heading.getAttribute("aria-sort") === "ascending";
      headings.forEach((each) => each.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows = sorted(rows, column, isText[column], descending ? -1 : 1);
      show();
    };
  });
  if ("search" in listing.dataset) {
    const label = make("label");
    const input = make("input", { type: "search", autocomplete: "off" });
    label.append(make("span", { className: "soft", textContent: "Search by name, ID or section" }), input);
    listing.prepend(label);
    input.oninput = () => {
      words = plain(input.value).split(/[\s,]+/).filter(Boolean);
      show();
    };
  }
  more.onclick = () => {
    limit += MORE_ROWS;
    show();
  };
  addEventListener("beforeprint", () => show(Math.max(limit, PRINTED_ROWS)));
  addEventListener("afterprint", () => show());
  listing.append(status, more);
  show();
}
