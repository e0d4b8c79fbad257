// The prediction at the reader's settings, and along each input from there.

const PROFILE_STOPS = 49;
const MOST_PANELS = 12; // the weaker inputs are folded away
const MOST_WHISKERS = 8; // an input with more settings than this gets a line

const intervalText = ({ low, high }) => `${format(low, high - low)} to ${format(high, high - low)}`;
const meanText = ({ mean, low, high }) => format(mean, high - low);

function drawReadout() {
  const { view, index, point } = state;
  const broken = brokenBy(point);
  const others = byId("others");
  others.replaceChildren();
  if (broken.length) {
    const text = `These settings are not allowed, so nothing is predicted. They break: ${broken.join("; ")}`;
    byId("readout").replaceChildren(html("p", { class: "warning" }, text));
    return;
  }
  const here = view.at(point)(index);
  const mean = html("b", { id: "prediction" }, meanText(here));
  const lines = [html("p", {}, `${view.nameAt(index)}: `, mean, " (90%: ", html("span", { id: "interval" }, intervalText(here)), ")")];
  if (HAS_CHANCE) lines.push(html("p", {}, `${CHANCE_NAME}: `, html("b", { id: "chance" }, chanceText(chanceAt(point)))));
  const warnings = warningsAt(point).join("; ");
  if (warnings) lines.push(html("p", { class: "warning" }, "Warning: ", html("span", { id: "warnings" }, warnings), "."));
  if (DATA.pool?.whole && distanceBetween(point, nearestCandidate(point)) > SLACK) {
    lines.push(html("p", { class: "warning" }, "No candidate in the pool has these settings."));
  }
  byId("readout").replaceChildren(...lines);

  const singles = VIEWS.filter((other) => !other.positions);
  if (VIEWS.length === 1 || !singles.length) return;
  const row = (cell, texts) => html("tr", {}, ...texts.map((text) => html(cell, {}, text)));
  const rows = singles.map((other) => {
    const there = other.at(point)(0);
    return row("td", [other.name, meanText(there), intervalText(there)]);
  });
  others.append(html("table", {}, row("th", ["At these settings", "Prediction", "90% interval"]), ...rows));
}

/** The stops along one input. Those that break a constraint have no `mean`. */
function profileAlong(column) {
  const values = new Set([...stopsOf(INPUTS[column], PROFILE_STOPS), state.point[column]]);
  return [...values].sort((a, b) => a - b).map((x) => {
    const point = changed(state.point, [column, x]);
    return isAllowed(point) ? { x, ...state.view.at(point)(state.index), isRisky: isLikelyToFail(point) } : { x };
  });
}

function drawProfile(chart, input, stops) {
  const isFew = input.labels || optionsOf(input, MOST_WHISKERS);
  const stretches = [[]]; // of allowed stops
  stops.forEach((stop, i) => {
    const x = chart.x(stop.x);
    const from = i ? (x + chart.x(stops[i - 1].x)) / 2 : chart.left;
    const to = i + 1 < stops.length ? (x + chart.x(stops[i + 1].x)) / 2 : chart.right;
    const box = { x: from, width: to - from, y: chart.top, height: chart.bottom - chart.top, "shape-rendering": "crispEdges" };
    if (stop.isRisky) chart.add("rect", { class: "risky", ...box });
    if (stop.mean === undefined) {
      chart.add("rect", { class: "barred", ...box });
      stretches.push([]);
    } else if (isFew) stretches.push([stop]);
    else stretches.at(-1).push(stop);
  });
  for (const stretch of stretches) {
    if (stretch.length > 1) chart.band(stretch);
    if (stretch.length !== 1) continue;
    const [stop] = stretch;
    const x = chart.x(stop.x);
    const title = svg("title", {}, `${input.labels?.[stop.x] ?? stop.x}: ${meanText(stop)}`);
    chart.add("line", { class: "whisker", x1: x, x2: x, y1: chart.y(stop.low), y2: chart.y(stop.high) });
    chart.add("circle", { class: "dot", cx: x, cy: chart.y(stop.mean), r: 3.5 }, title);
  }
  for (const limit of limitsOf(state.view, state.index)) chart.limit(limit);
}

function drawPanels() {
  const { view, index, point } = state;
  const columns = byId("weaker").open ? view.order : view.order.slice(0, MOST_PANELS);
  const profiles = columns.map(profileAlong);
  // One scale for all panels, so that a weak input looks flat. It covers the results, so that it seldom jumps.
  const results = view.positions ? [] : [...view.heldOut.predicted];
  const limits = limitsOf(view, index);
  const ends = profiles.flat().flatMap((stop) => [stop.low, stop.high]);
  const up = scaleFor([...results, ...limits.map((limit) => limit.value), ...ends], view.log);
  const key = [...new Set(limits.map((limit) => limit.text))].map((text) => [dashMark("limit"), `limit: ${text}`]);
  if (profiles.flat().some((stop) => stop.isRisky)) key.push([areaMark("risky"), "runs are likely to fail"]);
  byId("panel-key").replaceChildren(legend([dashMark("cursor"), "current setting"], ...key));
  columns.forEach((column, i) => {
    const input = INPUTS[column];
    const description = `${view.nameAt(index)} along ${input.name}`;
    const chart = new Chart(PANELS[column].plot, { across: inputScale(input), up, height: 170, description });
    drawProfile(chart, input, profiles[i]);
    chart.cursor(point[column]);
    chart.onClick((value) => setRoughly([column, value]));
    PANELS[column].show(point);
  });
}

// ---- A curve, at the reader's settings

const curvePlot = html("div");
const curveSlider = control("input", { type: "range", class: "slider", min: 0, "aria-label": "Point of the curve" });
const curveScale = (view) => numberScale(view.positions[0], view.positions.at(-1), isGeometric(view.positions));
const isGeometric = (values) => values[0] > 0 && values.at(-1) > 10 * values[Math.floor(values.length / 2)];

function setIndex(index) {
  state.index = index;
  redraw();
  replaceAddress();
}

const MEASURED_COLOUR = "#b4bcc6";
const pairsAlong = (view, values) => view.positions.map((x, i) => [x, values[i]]);

/** The predicted curve at `point`, over some measured ones, and any that the goal wants. */
function curveChart(parent, view, point, description, height = 240) {
  const at = view.at(point);
  const stops = isAllowed(point) ? view.positions.map((x, i) => ({ x, ...at(i) })) : [];
  const known = [...view.measured, view.wanted].flatMap((values) => [...values]);
  const limits = view.positions.flatMap((x, i) => limitsOf(view, i).map((limit) => ({ x, ...limit })));
  const up = scaleFor([...known, ...limits.map((limit) => limit.value), ...stops.flatMap((stop) => [stop.low, stop.high])], view.log);
  const chart = new Chart(parent, { across: curveScale(view), up, height, description, upTitle: description });
  for (const values of view.measured) chart.line(pairsAlong(view, values), MEASURED_COLOUR, "thin");
  if (stops.length) chart.band(stops);
  chart.line(pairsAlong(view, view.wanted), PALETTE[1], "wanted");
  for (const { x, value, text } of limits) chart.add("path", { class: "limit", d: `M${chart.x(x) - 12},${chart.y(value)}h24` }, svg("title", {}, text));
  const wanted = view.wanted.some(Number.isFinite) ? [[lineMark(PALETTE[1]), "wanted"]] : [];
  parent.prepend(legend([lineMark(PALETTE[0]), "predicted"], [lineMark(MEASURED_COLOUR), `${view.measured.length} of the runs`], ...wanted));
  return chart;
}

/** A curve at the top of the page, so that it is the first thing to be seen. */
function drawOverview() {
  const view = [state.view, ...VIEWS].find((own) => own.positions);
  if (view) curveChart(byId("overview"), view, DATA.start, `${view.name} at ${DATA.best ? "settings A" : "typical settings"}`);
}

function drawCurve() {
  const { view, index, point } = state;
  byId("curve").hidden = byId("along-curve").hidden = !view.positions;
  if (!view.positions) return;
  const height = clamp(innerHeight / 4, 130, 240); // it stays in sight, so it must leave room for the sliders
  const chart = curveChart(curvePlot, view, point, `${view.name} at these settings`, height);
  chart.cursor(view.positions[index]);
  chart.onClick((x) => setIndex(smallestBy(range(view.positions.length), (i) => Math.abs(view.positions[i] - x))));
  curveSlider.max = view.positions.length - 1;
  curveSlider.value = index;
}

function setUpProfiler() {
  const hint = html("p", { class: "note" }, "This slider chooses the point of the curve that the charts below show.");
  byId("curve").append(curvePlot);
  byId("along-curve").append(curveSlider, hint);
  curveSlider.addEventListener("input", () => setIndex(curveSlider.valueAsNumber));
  byId("weaker").addEventListener("toggle", redraw);
  byId("reset").addEventListener("click", () => goTo(DATA.start));
  byId("candidate").addEventListener("click", () => goTo(nearestCandidate(state.point)));
  byId("candidate").hidden = !DATA.pool;
  byId("into-window").addEventListener("click", () => goTo(WINDOW.middle));
  byId("into-window").hidden = !WINDOW;
}

/** Put the panels in the order of the chosen view, and say what they show. */
function arrangeProfiler() {
  const { view } = state;
  const nodes = view.order.map((column) => PANELS[column].node);
  byId("panels").replaceChildren(...nodes.slice(0, MOST_PANELS));
  byId("weaker").hidden = nodes.length <= MOST_PANELS;
  byId("weaker").firstChild.textContent = `${nodes.length - MOST_PANELS} weaker inputs`;
  byId("weaker").lastChild.replaceChildren(...nodes.slice(MOST_PANELS));
  const error = view.distilled && (view.distilled.error < 0.001 ? "under 0.1" : (100 * view.distilled.error).toPrecision(2));
  byId("fidelity").textContent = [
    DATA.constraints.length && "Grey marks settings that break a constraint.",
    TOTALS.length && "The other parts of a fixed total move in proportion, to keep it.",
    DATA.pool && "Settings that are not in the pool can be tried too.",
    error
      ? `The charts come from a compact copy of the model, which differs from it by ${error}% of the predictions' standard deviation. The band allows for that.`
      : "The page holds the model itself, so these are the numbers that the predict command gives.",
  ].filter(Boolean).join(" ");
}
