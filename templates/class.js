// Sorts, searches and pages each listing. Only the rows on show are in the document,
// so a class of thousands stays quick.
"use strict";
const MORE_ROWS = 500;
const PRINTED_ROWS = 3000;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function figureIn(text) {
  const found = /^(under |over )?([-+]?[\d.]+)/.exec(text);
  return found ? Number(found[2]) + ({ "under ": -0.5, "over ": 0.5 }[found[1]] ?? 0) : null;
}

function sorted(rows, column, isText, direction) {
  const read = isText ? (text) => text.trim() || null : figureIn;
  const compare = isText ? collator.compare : (one, other) => one - other;
  const keyed = rows.map((row) => [read(row.cells[column].textContent), row]);
  const known = keyed.filter(([key]) => key !== null);
  known.sort(([one], [other]) => direction * compare(one, other));
  return [...known, ...keyed.filter(([key]) => key === null)].map(([, row]) => row);
}

for (const listing of document.querySelectorAll(".listing")) {
  const body = listing.querySelector("tbody");
  const headings = [...listing.querySelectorAll("thead th")];
  const status = make("span", { className: "soft", role: "status" });
  const more = make("button", { className: "more", type: "button", textContent: "Show more" });
  const texts = new Map();
  let rows = [...body.rows, ...listing.querySelector("template").content.children];
  let limit = Number(listing.dataset.first);
  let words = [];

  const matches = (row) => {
    if (!texts.has(row)) {
      const cells = [...row.querySelectorAll("th, .text")];
      texts.set(row, plain(cells.map((cell) => cell.textContent).join(" ")));
    }
    return words.every((word) => texts.get(row).includes(word));
  };
  const show = (most = limit) => {
    const found = words.length ? rows.filter(matches) : rows;
    const shown = found.slice(0, most);
    body.replaceChildren(...shown);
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
      rows = sorted(rows, column, column === 0 || heading.matches(".text"), descending ? -1 : 1);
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
