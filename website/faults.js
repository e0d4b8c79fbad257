// What a reader would find wrong with the open page, by kind. test_site.py runs this at a phone's width.
() => {
  const CHART_TYPE = 12; // px: the size of the labels in dal_wild.analysis.style
  const LEAST_TYPE = 10;
  const SHORTEST_ALT = 30; // characters
  const main = document.querySelector("main");
  const all = (selector) => [...main.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const start = (element) => element.textContent.trim().replace(/\s+/g, " ").slice(0, 60);
  const scrolls = (element) => element.scrollWidth > element.clientWidth + 2;
  const edge = main.getBoundingClientRect().right + 1;

  const prose = main.cloneNode(true);
  prose.querySelectorAll("pre, code, math, script, style").forEach((element) => element.remove());

  const hidesItsNumbers = (table) => {
    const rows = [...table.querySelectorAll("tbody tr")].map((row) => [...row.querySelectorAll("td")]);
    const numbers = rows.map((cells) => cells.find((cell) => /^[-−+]?\d[^a-z]*(e[-+]\d+)?$/i.test(cell.textContent.trim())));
    const shown = (cell) => cell.getBoundingClientRect().right - parseFloat(getComputedStyle(cell).paddingRight) <= edge;
    return numbers.filter((cell) => cell && !shown(cell)).length > rows.length / 2;
  };
  const hasHint = (box) => box.nextElementSibling?.matches(".scroll-hint:not([hidden])");
  const typeSize = (image) => (CHART_TYPE * image.getBoundingClientRect().width) / image.naturalWidth;
  const source = (image) => image.getAttribute("src");

  return {
    "raw TeX": prose.textContent.match(/\$.{0,40}|\\[a-zA-Z]+.{0,40}/g) ?? [],
    "a directive or an undrawn chart": main.innerText.match(/^#\|.*|alt\.\w*Chart\(\.\.\.\)/gm) ?? [],
    "a chart without alt text": all("img").filter((image) => image.alt.length < SHORTEST_ALT).map(source),
    "a chart with tiny type": all("img").filter((image) => !(typeSize(image) >= LEAST_TYPE)).map(source),
    "a formula that is cut": all("math")
      .filter((math) => scrolls(math) || (!math.closest("table") && math.getBoundingClientRect().right > edge))
      .map(start),
    "a table whose numbers are out of sight": all("table").filter(hidesItsNumbers).map(start),
    "something that scrolls without a hint": all("table, :has(> img)").filter((box) => scrolls(box) && !hasHint(box)).map(start),
    "a page wider than the screen": document.documentElement.scrollWidth > innerWidth ? [document.documentElement.scrollWidth] : [],
  };
}
