// The runs: their marks in a chart, and the card that names the one that the reader points at.

const RUNS = rowsOf(DATA.runs.x, INPUTS.length);
const circlePath = (r) => `M${-r},0a${r},${r} 0 1,0 ${2 * r},0a${r},${r} 0 1,0 ${-2 * r},0`;
const MARKS = { // in the order of drawing: each one's shape, and its words in a legend
  other: ["M-3,-3H3V3H-3Z", "another source"],
  done: [circlePath(4), "done"],
  held: [circlePath(3.5), "result"],
  beaten: [circlePath(3.5), "other runs"],
  atMost: ["M-6,0L3,-5V5Z", "at most this"],
  atLeast: ["M6,0L-3,-5V5Z", "at least this"],
  pending: ["M0,-6L6,0L0,6L-6,0Z", "pending"],
  failed: ["M-7,-4L-4,-7L0,-3L4,-7L7,-4L3,0L7,4L4,7L0,3L-4,7L-7,4L-3,0Z", "failed"],
  unbeaten: [circlePath(5), "the best trade-offs so far"],
  surprising: [circlePath(4), "surprising (an arrow: off the scale)"],
};
const REACH = 16; // pixels from a mark, within which a pointer or a finger means it
const MOST_LABELS = 8; // of surprising results
const MOST_IN_CARD = 8; // results, and rows at the same place

const markOf = (kind, x, y) => svg("path", { class: kind, d: MARKS[kind][0], transform: `translate(${x},${y})` });
const resultText = ({ measured, sides }, i) => `${["at most ", "", "at least "][sides[i] + 1]}${Number(measured[i].toPrecision(7))}`;

/** What became of a run, as [name, text] pairs. */
function outcomeOf(run) {
  const { states, reasons } = DATA.runs;
  if (states[run] === "pending") return [["pending", ""]];
  if (states[run] === "failed") return [["failed", reasons[run]]];
  return VIEWS.filter((view) => !view.positions).slice(0, MOST_IN_CARD).flatMap(({ name, heldOut }) => {
    const i = heldOut.runs.indexOf(run);
    return i < 0 ? [] : [[name, resultText(heldOut, i) + (heldOut.surprising.includes(i) ? " (surprising)" : "")]];
  });
}

function cardOf({ run, detail }, alsoHere) {
  const point = RUNS[run];
  const settings = INPUTS.flatMap((input, i) => (appliesAt(point, input) ? [[input.name, input.labels?.[point[i]] ?? String(tidy(point[i]))]] : []));
  const list = (pairs) => html("dl", {}, ...pairs.flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]));
  const others = alsoHere.slice(0, MOST_IN_CARD).map((other) => DATA.runs.rows[other]).join(", ");
  const more = alsoHere.length > MOST_IN_CARD ? ` and ${alsoHere.length - MOST_IN_CARD} more` : "";
  const note = others && html("p", { class: "note" }, `Also here: ${alsoHere.length > 1 ? "rows" : "row"} ${others}${more}.`);
  return [html("b", {}, `Row ${DATA.runs.rows[run]}`), list([...outcomeOf(run), ...(detail ?? [])]), list(settings), note];
}

/** A surprising result does not stretch the axes, which would crowd all others. If it lies beyond them, it is drawn at the edge. */
function keptInSight(chart, mark) {
  if (mark.kind !== "surprising") return mark;
  const [x, y] = [clamp(mark.x, chart.left, chart.right), clamp(mark.y, chart.top, chart.bottom)];
  const arrows = ["←", "", "→"][Math.sign(mark.x - x) + 1] + ["↑", "", "↓"][Math.sign(mark.y - y) + 1];
  return { ...mark, x, y, label: `row ${DATA.runs.rows[mark.run]} ${arrows}`.trim() };
}

/** Some {run, kind, x, y} marks in a chart. The one under the pointer gets a ring, and is described in `card`. */
class RunMarks {
  constructor(chart, card, marks, onChoice = () => {}) {
    const isInside = ({ x, y }) => chart.left - 1 <= x && x <= chart.right + 1 && chart.top - 1 <= y && y <= chart.bottom + 1;
    Object.assign(this, { chart, card, onChoice, marks: marks.map((mark) => keptInSight(chart, mark)).filter(isInside) });
    this.kinds = Object.keys(MARKS).filter((kind) => this.marks.some((mark) => mark.kind === kind));
    for (const kind of this.kinds) chart.node.append(...this.marks.filter((mark) => mark.kind === kind).map(({ x, y }) => markOf(kind, x, y)));
    const labelled = this.marks.filter((mark) => mark.label);
    for (const { x, y, label } of labelled.length > MOST_LABELS ? [] : labelled) {
      const isRight = x > (chart.left + chart.right) / 2;
      chart.add("text", { x: x + (isRight ? -8 : 8), y: y + 4, "text-anchor": isRight ? "end" : "start" }, label);
    }
    this.ring = chart.add("g", { class: "ring", visibility: "hidden" }, svg("circle", { r: 10 }), svg("circle", { r: 10 }));
    for (const type of ["mousemove", "click"]) chart.node.addEventListener(type, (event) => this.point(event));
    card.replaceChildren(html("span", { class: "note" }, "Point at a run, or tap it, to see its row and settings."));
  }

  point(event) {
    const [x, y] = this.chart.pixelOf(event);
    const distance = (mark) => Math.hypot(mark.x - x, mark.y - y);
    const mark = this.marks.length && smallestBy(this.marks, distance);
    if (!mark || distance(mark) > REACH) return;
    event.stopImmediatePropagation(); // a tap on a run is not one on the chart beneath it
    if (mark !== this.chosen) this.show(mark);
    this.onChoice(mark.run);
  }

  /** A mark without a place is a run that lies outside the chart. */
  show(mark) {
    this.chosen = mark;
    const alsoHere = this.marks.filter((other) => other.run !== mark.run && Math.hypot(other.x - mark.x, other.y - mark.y) < 2);
    filled(this.ring, "x" in mark ? { visibility: "visible", transform: `translate(${mark.x},${mark.y})` } : { visibility: "hidden" }, []);
    this.card.replaceChildren(...cardOf(mark, [...new Set(alsoHere.map((other) => other.run))]));
  }

  forget() {
    this.chosen = null;
    this.ring.setAttribute("visibility", "hidden");
  }

  showRun(run) {
    this.show(this.marks.find((mark) => mark.run === run) ?? { run, detail: [["not drawn", "it lies outside the axes"]] });
  }

  legend(...more) {
    return legend(...this.kinds.map((kind) => [markOf(kind, 8, 8), MARKS[kind][1]]), ...more);
  }
}
