// Elements, scales and axes. Text only ever becomes a text node, so no name can turn into markup.

const PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"]; // safe for the colour-blind
const LETTER_WIDTH = 6.8; // pixels, in the axes' type
const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const html = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);
const svg = (name, attributes = {}, ...children) => filled(document.createElementNS(SVG_NAMESPACE, name), attributes, children);

/** A number with enough digits to show differences of about a hundredth of `span`. */
function format(value, span = value) {
  const extra = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(Math.abs(span)));
  const short = Number(value.toPrecision(clamp(3 + (Number.isFinite(extra) ? extra : 0), 2, 12)));
  const isExtreme = short !== 0 && (Math.abs(short) >= 1e7 || Math.abs(short) < 1e-4);
  return isExtreme ? short.toExponential().replace("e+", "e") : String(short);
}

function shortened(text, pixels) {
  const letters = Math.max(2, Math.floor(pixels / LETTER_WIDTH));
  const end = Math.floor(letters / 3); // long names often differ only in their ends
  return text.length > letters ? `${text.slice(0, letters - end - 1)}…${text.slice(text.length - end)}` : text;
}

// ---- Scales: `place` maps a value to 0..1, and `ticks` gives the [value, label] pairs that fit in some pixels

/** About `count` round values between `low` and `high`, and at least two. */
function roundValues(low, high, count) {
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * smallestBy([1, 2, 5, 10], (factor) => Math.abs(Math.log((factor * unit) / rough)));
  const first = Math.ceil(low / step - SLACK);
  const values = range(Math.floor(high / step + SLACK) - first + 1).map((i) => tidy((first + i) * step));
  return values.length !== 1 ? values : roundValues(low, high, count + 1);
}

function numberScale(low, high, log = false) {
  const warp = log ? Math.log10 : (value) => value;
  const decades = log ? warp(high) - warp(low) : 0;
  return {
    place: (value) => (log && value <= 0 ? 0 : (warp(value) - warp(low)) / (warp(high) - warp(low))),
    valueAt: (place) => fromUnit({ low, high, log }, place),
    ticks(pixels, gap) {
      const count = Math.max(2, pixels / gap);
      const powers = () => roundValues(warp(low), warp(high), Math.min(count, decades)).map((power) => tidy(10 ** power));
      const values = decades >= 2 ? powers() : roundValues(low, high, count);
      return values.map((value) => [value, format(value, log ? value : high - low)]);
    },
  };
}

/** A scale that holds all the `values`, with a margin. */
function scaleFor(values, log = false, margin = 0.04) {
  const finite = values.filter((value) => Number.isFinite(value) && (!log || value > 0));
  if (!finite.length) return numberScale(0, 1);
  const low = finite.reduce((a, b) => Math.min(a, b));
  const high = finite.reduce((a, b) => Math.max(a, b));
  if (isClose(low, high)) return numberScale(low - (Math.abs(low) || 1) / 10, high + (Math.abs(low) || 1) / 10);
  if (log) return numberScale(low / (high / low) ** margin, high * (high / low) ** margin, true);
  return numberScale(low - margin * (high - low), high + margin * (high - low));
}

const LINE_HEIGHT = 14; // pixels
const LONGEST_LABEL = 130;

/** A slot for each of `values`. */
function slotScale(values, labelOf) {
  return {
    place: (value) => (values.indexOf(value) + 0.5) / values.length,
    valueAt: (place) => values[clamp(Math.floor(place * values.length), 0, values.length - 1)],
    slots: values.length,
    ticks(pixels) {
      const every = Math.ceil((values.length * LINE_HEIGHT) / pixels);
      return values.filter((_, i) => i % every === 0).map((value) => [value, shortened(labelOf(value), LONGEST_LABEL)]);
    },
  };
}

function inputScale(input) {
  if (input.labels) return slotScale(input.values, (code) => input.labels[code]);
  return numberScale(input.low, input.high, input.log);
}

// ---- A chart

const widest = (ticks) => LETTER_WIDTH * Math.max(...ticks.map(([, label]) => label.length));

/** Axes that fill the width of `parent`. `x` and `y` map values to pixels. Names that do not fit side by side are slanted. */
class Chart {
  constructor(parent, { across, up, height, description, acrossTitle = "", upTitle = "" }) {
    const width = Math.max(parent.clientWidth, 160);
    this.top = upTitle ? 26 : 8;
    this.bottom = height - (acrossTitle ? 40 : 22);
    const upTicks = up.ticks(this.bottom - this.top, 40);
    this.left = Math.max(52, 12 + widest(upTicks));
    this.right = width - 10;
    const acrossTicks = across.ticks(this.right - this.left, 56 + width / 20);
    const isSlanted = across.slots && (widest(acrossTicks) + 4) * acrossTicks.length > this.right - this.left;
    if (isSlanted) height += 0.9 * widest(acrossTicks);
    this.across = across;
    this.up = up;
    this.node = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description });

    for (const [value, label] of upTicks) {
      this.add("line", { class: "gridline", x1: this.left, x2: this.right, y1: this.y(value), y2: this.y(value) });
      this.add("text", { x: this.left - 8, y: this.y(value) + 4, "text-anchor": "end" }, label);
    }
    for (const [value, label] of acrossTicks) {
      const x = Math.min(this.x(value), width - (LETTER_WIDTH * label.length) / 2 - 1);
      this.add("line", { class: "gridline", x1: this.x(value), x2: this.x(value), y1: this.top, y2: this.bottom + 4 });
      const slanted = { transform: `translate(${this.x(value) + 4},${this.bottom + 9})rotate(-65)`, "text-anchor": "end" };
      this.add("text", isSlanted ? slanted : { x, y: this.bottom + 17, "text-anchor": "middle" }, label);
    }
    const middle = (this.left + this.right) / 2;
    this.add("text", { x: middle, y: height - 4, "text-anchor": "middle" }, shortened(acrossTitle, width - this.left));
    this.add("text", { x: 0, y: 13 }, shortened(upTitle, width));
    parent.replaceChildren(this.node);
  }

  x(value) {
    return this.left + this.across.place(value) * (this.right - this.left);
  }

  y(value) {
    return this.bottom - this.up.place(value) * (this.bottom - this.top);
  }

  add(name, attributes, ...children) {
    return this.node.appendChild(svg(name, attributes, ...children));
  }

  path(pairs) {
    return `M${pairs.map(([x, y]) => `${this.x(x).toFixed(1)},${this.y(y).toFixed(1)}`).join("L")}`;
  }

  /** A line through [x, y] pairs. Those without a y are left out. */
  line(pairs, colour = PALETTE[0], kind = "line") {
    const known = pairs.filter(([, y]) => Number.isFinite(this.y(y)));
    if (known.length) this.add("path", { class: kind, d: this.path(known), style: `stroke:${colour}` });
  }

  /** The prediction and its band, through {x, mean, low, high} stops. */
  band(stops) {
    const outline = [...stops.map((stop) => [stop.x, stop.low]), ...stops.map((stop) => [stop.x, stop.high]).reverse()];
    this.add("path", { class: "band", d: `${this.path(outline)}Z` });
    this.line(stops.map((stop) => [stop.x, stop.mean]));
  }

  /** A condition's limit, as a line across the chart. */
  limit({ value, text }) {
    const y = this.y(value);
    this.add("line", { class: "limit", x1: this.left, x2: this.right, y1: y, y2: y }, svg("title", {}, text));
  }

  cursor(value) {
    this.add("line", { class: "cursor", x1: this.x(value), x2: this.x(value), y1: this.top, y2: this.bottom });
  }

  pixelOf(event) {
    const box = this.node.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** Call `listener` with the values under a click. */
  onClick(listener) {
    this.node.style.cursor = "crosshair";
    this.node.addEventListener("click", (event) => {
      const [x, y] = this.pixelOf(event);
      listener(this.across.valueAt((x - this.left) / (this.right - this.left)), this.up.valueAt((this.bottom - y) / (this.bottom - this.top)));
    });
  }
}

function legend(...entries) {
  const entry = ([mark, label]) => html("span", {}, svg("svg", { width: 16, height: 16, "aria-hidden": true }, mark), label);
  return html("div", { class: "legend" }, ...entries.map(entry));
}

const dashMark = (kind) => svg("path", { class: kind, d: "M0,8H16" });
const areaMark = (kind) => svg("rect", { class: kind, x: 1, y: 2, width: 14, height: 12 });
const lineMark = (colour) => svg("path", { d: "M0,8H16", stroke: colour, "stroke-width": 3 });
