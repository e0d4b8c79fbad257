// Three additions to Quarto's pages: the order of search results, a hint under whatever scrolls sideways, and flags
// that stay whole.
"use strict";

// Quarto searches with Fuse, which looks for the query as one phrase. This also finds its words apart, and puts first
// the pages that name it in a heading, and among equals the guides. The source comes last, but for a method or a
// problem that is asked for by name. The exact name of a class, such as Campaign, gives its reference before all else.
// A function's name, such as method_colours, gives the page that defines it before the modules that call it.
window.Fuse = class extends window.Fuse {
  search(query, { limit }) {
    const anywhere = (word) => ({ $or: [{ title: word }, { section: word }, { text: word }] });
    const words = query.split(/\s+/).filter(Boolean);
    const withPhrase = super.search(query);
    const seen = new Set(withPhrase.map((result) => result.item));
    const withWords = words.length > 1 ? super.search({ $and: words.map(anywhere) }) : [];
    const results = [...withPhrase, ...withWords.filter((result) => !seen.has(result.item))];
    const names = (heading) => words.every((word) => heading?.toLowerCase().includes(word.toLowerCase()));
    const rank = ({ item: { href, title, section, text, crumbs } }) => {
      if (href.startsWith("reference/api_") && /^[A-Z]/.test(query) && section === query.trim()) return -1;
      const defines = text.includes(`def ${query.trim()}(`);
      const heading = names(title) ? 0 : names(section) || defines ? 1 : 2;
      const isSource = crumbs?.[0] === "Source" && crumbs.length > 2;
      if (isSource && (heading > 0 || !["Methods", "Problems"].includes(crumbs[1]))) return 6 + heading;
      return href.startsWith("guides/") ? [0, 1, 4][heading] : [2, 3, 5][heading];
    };
    return results.sort((a, b) => rank(a) - rank(b)).slice(0, limit);
  }
};

// A browser may break a line after any dash, which would part a flag such as --target from its name.
addEventListener("DOMContentLoaded", () => {
  const dashed = /((?<![\w-])(?:--?[a-z][\w-]*|dal-wild))/;
  for (const code of document.querySelectorAll("main :not(pre) > code, main pre.printed, main pre.sh")) {
    const walker = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts.filter(({ data }) => dashed.test(data))) {
      const whole = (flag) => Object.assign(document.createElement("span"), { className: "unbroken", textContent: flag });
      text.replaceWith(...text.data.split(dashed).map((part, i) => (i % 2 ? whole(part) : part)));
    }
  }
});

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
