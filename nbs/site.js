// Two additions to Quarto's pages: the order of search results, and a hint under whatever scrolls sideways.
"use strict";

// Quarto searches with Fuse, which looks for the query as one phrase. This also finds its words apart, and puts the
// pages of modules last: those in a section of the Internals sidebar.
window.Fuse = class extends window.Fuse {
  search(query, { limit }) {
    const anywhere = (word) => ({ $or: [{ title: word }, { section: word }, { text: word }] });
    const words = query.split(/\s+/).filter(Boolean);
    const withPhrase = super.search(query);
    const seen = new Set(withPhrase.map((result) => result.item));
    const withWords = words.length > 1 ? super.search({ $and: words.map(anywhere) }) : [];
    const results = [...withPhrase, ...withWords.filter((result) => !seen.has(result.item))];
    const isModule = ({ item }) => item.crumbs?.[0] === "Internals" && item.crumbs.length > 2;
    return results.sort((a, b) => isModule(a) - isModule(b)).slice(0, limit);
  }
};

// On a phone, a wide chart, table or formula keeps its size and scrolls. Without a hint, its first part looks whole.
addEventListener("DOMContentLoaded", () => {
  const hints = new Map();
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const scrolls = target.scrollWidth > target.clientWidth + 2;
      hints.get(target).hidden = !scrolls;
      if (scrolls) target.tabIndex = 0; // so that the arrow keys scroll it
    }
  });
  const wide = ".cell-output-display :has(> img), main table, main math[display='block']";
  for (const box of document.querySelectorAll(wide)) {
    const hint = Object.assign(document.createElement("span"), { className: "scroll-hint", hidden: true });
    box.after(hint);
    hints.set(box, hint);
    observer.observe(box);
  }
});
