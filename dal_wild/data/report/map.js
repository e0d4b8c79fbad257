// The prediction over two inputs, with the runs on it.

const MAP_CELLS = 36; // along each side
const RAMP = [[255, 250, 205], [161, 218, 180], [65, 182, 196], [44, 127, 184], [37, 52, 148]]; // light to dark
const SCATTER = [0.7549, 0.5698]; // runs in one cell are spread by multiples of these, which fill a square evenly
const SCATTER_WIDTH = 0.7; // of a cell
const RUNS = rowsOf(DATA.runs.x, INPUTS.length);
const SHAPES = {
  done: "M-4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0",
  pending: "M0,-6L6,0L0,6L-6,0Z",
  failed: "M-7,-4L-4,-7L0,-3L4,-7L7,-4L3,0L7,4L4,7L0,3L-4,7L-7,4L-3,0Z",
};
const runMark = (kind, x, y, ...children) => svg("path", { class: kind, d: SHAPES[kind], transform: `translate(${x},${y})` }, ...children);

function colourAt(place) {
  const position = clamp(place, 0, 1) * (RAMP.length - 1);
  const below = Math.min(Math.floor(position), RAMP.length - 2);
  const mixed = RAMP[below].map((channel, i) => channel + (position - below) * (RAMP[below + 1][i] - channel));
  return `rgb(${mixed.map(Math.round)})`;
}

/** An input's `scale` on the map, the `values` in the middle of its equal cells, and where a run goes. */
function mapAxis(input) {
  const options = optionsOf(input, MOST_WHISKERS);
  if (!options) {
    const scale = inputScale(input);
    return { scale, values: range(MAP_CELLS).map((i) => fromUnit(input, (i + 0.5) / MAP_CELLS)), placeOfRun: scale.place };
  }
  const scale = slotScale(options, (value) => input.labels?.[value] ?? String(value));
  function placeOfRun(value, turn) {
    if (value < input.low || value > input.high) return NaN;
    return scale.place(nearest(input, value)) + (SCATTER_WIDTH * ((turn % 1) - 0.5)) / options.length;
  }
  return { scale, values: options, placeOfRun };
}

/** Mark the runs that `placeOf` puts inside the chart, with the done ones underneath. Returns how many. */
function markRuns(chart, placeOf) {
  const { states, rows } = DATA.runs;
  let count = 0;
  for (const kind of Object.keys(SHAPES)) {
    RUNS.forEach((run, i) => {
      if (states[i] !== kind) return;
      const [x, y] = placeOf(run, i);
      if (!(chart.left - 1 <= x && x <= chart.right + 1 && chart.top - 1 <= y && y <= chart.bottom + 1)) return;
      const result = state.view.results?.[i];
      const title = svg("title", {}, `row ${rows[i]}: ${Number.isFinite(result) ? result : kind}`);
      chart.node.append(runMark(kind, x, y, title));
      count++;
    });
  }
  return count;
}

function runsLegend() {
  const kinds = Object.keys(SHAPES).filter((kind) => DATA.runs.states.includes(kind));
  return legend(...kinds.map((kind) => [runMark(kind, 8, 8), kind]));
}

function drawSurface() {
  const { view, index } = state;
  const [across, up] = [state.across, state.up].map((column) => mapAxis(INPUTS[column]));
  const cells = across.values.flatMap((x, i) => up.values.map((y, j) => {
    const point = changed(state.point, [state.across, x], [state.up, y]);
    return { i, j, value: isAllowed(point) ? view.value(point, index) : NaN };
  }));
  const colours = scaleFor(cells.map((cell) => cell.value), view.log, 0);
  const titles = { acrossTitle: INPUTS[state.across].name, upTitle: INPUTS[state.up].name };
  const description = `${view.nameAt(index)} over ${titles.acrossTitle} and ${titles.upTitle}, with the runs`;
  const height = clamp(byId("surface").clientWidth * 0.75, 320, 460);
  const chart = new Chart(byId("surface"), { across: across.scale, up: up.scale, height, description, ...titles });
  const size = { width: (chart.right - chart.left) / across.values.length, height: (chart.bottom - chart.top) / up.values.length };
  const layer = chart.add("g", { "shape-rendering": "crispEdges" });
  for (const { i, j, value } of cells) {
    const paint = Number.isNaN(value) ? { class: "barred" } : { fill: colourAt(colours.place(value)) };
    layer.append(svg("rect", { x: chart.left + i * size.width, y: chart.bottom - (j + 1) * size.height, ...size, ...paint }));
  }
  const marked = markRuns(chart, (run, i) => [
    chart.left + across.placeOfRun(run[state.across], i * SCATTER[0]) * (chart.right - chart.left),
    chart.bottom - up.placeOfRun(run[state.up], i * SCATTER[1]) * (chart.bottom - chart.top),
  ]);
  chart.onClick((x, y) => setRoughly([state.across, x], [state.up, y]));

  const key = runsLegend();
  if (cells.some((cell) => !Number.isNaN(cell.value))) {
    const [low, high] = [0, 1].map(colours.valueAt);
    const text = (value) => format(value, view.log ? value : high - low);
    const ramp = html("i", { class: "ramp", style: `background:linear-gradient(to right,${RAMP.map((rgb) => `rgb(${rgb})`)})` });
    key.append(html("span", {}, `${view.nameAt(index)}: ${text(low)}`, ramp, text(high)));
  }
  byId("surface").append(key);
  return marked;
}

/** With one input there is no surface, so the runs go on its profile. Those without a result lie along the bottom. */
function drawRunsOnProfile() {
  const { view, index, across: column } = state;
  const stops = profileAlong(column);
  const up = scaleFor([...(view.results ?? []), ...stops.flatMap((stop) => [stop.low, stop.high])], view.log);
  const titles = { acrossTitle: INPUTS[column].name, upTitle: view.nameAt(index) };
  const description = `${titles.upTitle} along ${titles.acrossTitle}, with the runs`;
  const chart = new Chart(byId("surface"), { across: inputScale(INPUTS[column]), up, height: 320, description, ...titles });
  drawProfile(chart, INPUTS[column], stops);
  byId("surface").append(runsLegend());
  return markRuns(chart, (run, i) => [chart.x(run[column]), chart.y(view.results?.[i]) || chart.bottom]);
}

function drawMap() {
  const inputs = state.view.order.length;
  if (!inputs) return;
  const marked = inputs > 1 ? drawSurface() : drawRunsOnProfile();
  byId("map-note").textContent = [
    inputs > 2 && "The colours hold the other inputs as they are set above. The runs had settings of their own for those.",
    ...[state.across, state.up].map((column) => INPUTS[column]).filter((input) => input?.when).map(
      (input) => `${input.name} applies only when ${input.when.text}. Other runs are drawn in the middle of its axis.`,
    ),
    TOTALS.length && "A fixed total is kept by its other parts.",
    DATA.rules.length && "Grey marks settings that break a constraint.",
    marked < DATA.runs.count && `${marked} of the ${DATA.runs.count} runs are shown.`,
  ].filter(Boolean).join(" ");
}

function setUpMap() {
  for (const [axis, other] of [["across", "up"], ["up", "across"]]) {
    byId(axis).addEventListener("change", () => {
      const chosen = Number(byId(axis).value);
      if (chosen === state[other]) byId(other).value = state[other] = state[axis];
      state[axis] = chosen;
      redraw();
    });
  }
}

/** Offer the chosen view's inputs, and start from its two strongest. */
function arrangeMap() {
  const { order } = state.view;
  [state.across, state.up] = order;
  byId("map").hidden = !order.length;
  byId("axes").hidden = order.length < 2;
  for (const axis of ["across", "up"]) {
    byId(axis).replaceChildren(...order.map((column) => html("option", { value: column }, INPUTS[column].name)));
    byId(axis).value = state[axis];
  }
}
