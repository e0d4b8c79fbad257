// The prediction or the chance of passing over two inputs, with the runs, the window and the current settings on it.

const MAP_CELLS = 30; // along each side
const MOST_SLOTS = 40; // for which the map grows taller
const RAMP = [[255, 250, 205], [161, 218, 180], [65, 182, 196], [44, 127, 184], [37, 52, 148]]; // light to dark
const SCATTER = [0.7549, 0.5698]; // runs in one cell are spread by multiples of these, which fill a square evenly
const SCATTER_WIDTH = 0.7; // of a cell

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
    if (input.labels ? !options.includes(value) : value < input.low || value > input.high) return NaN;
    return scale.place(nearest(input, value)) + (SCATTER_WIDTH * ((turn % 1) - 0.5)) / options.length;
  }
  return { scale, values: options, placeOfRun };
}

/** Mark each run where `placeOf` puts it, and ring the one that the reader has chosen. */
function markRuns(chart, placeOf) {
  const marks = RUNS.map((point, run) => ({ run, kind: DATA.runs.states[run], ...placeOf(point, run) }));
  const marked = new RunMarks(chart, byId("map-card"), marks, (run) => (byId("row").value = state.run = run));
  if (state.run !== null) marked.showRun(state.run);
  return marked;
}

/** What the colours show: its `name`, its `valueAt` a point, a `scaleOf` some values, and the `text` of one. */
function colouring() {
  const { view, index } = state;
  if (state.colour === "chance") {
    const valueAt = (point) => chanceAt(point, MAP_SAMPLE);
    return { name: CHANCE_NAME, valueAt, scaleOf: () => numberScale(0, 1), text: (chance) => `${Math.round(100 * chance)}%` };
  }
  const text = (value, span) => format(value, view.log ? value : span);
  return { name: view.nameAt(index), valueAt: (point) => view.value(point, index), scaleOf: (values) => scaleFor(values, view.log, 0), text };
}

/** The stretches of an axis that the window allows, each from one place between 0 and 1 to another. */
function windowAlong(column, axis) {
  const { scale, values } = axis;
  if (scale.slots) {
    const slots = values.flatMap((value, i) => (isInWindow(column, value) ? [i] : []));
    const firsts = slots.filter((i) => !slots.includes(i - 1));
    const lasts = slots.filter((i) => !slots.includes(i + 1));
    return firsts.map((first, n) => [first / scale.slots, (lasts[n] + 1) / scale.slots]);
  }
  const side = WINDOW.sides[column];
  if (!side) return [[0, 1]];
  const turns = INPUTS[column].scale.periodic ? [-1, 0, 1] : [0]; // the range of an angle may cross the end of its axis
  const stretches = turns.map((turn) => [side.low, side.high].map((end) => clamp(scale.place(end) + turn, 0, 1)));
  return stretches.filter(([from, to], n) => from < to || !turns[n]);
}

/** The inputs, other than the map's own, whose current settings are outside the window. */
const outsideTheWindow = () => range(INPUTS.length).filter(
  (column) => column !== state.across && column !== state.up && appliesAt(state.point, INPUTS[column]) && !isInWindow(column, state.point[column]),
);

function drawWindow(chart, across, up) {
  const [width, height] = [chart.right - chart.left, chart.bottom - chart.top];
  const kind = outsideTheWindow().length ? "window elsewhere" : "window";
  for (const [left, right] of windowAlong(state.across, across)) {
    for (const [bottom, top] of windowAlong(state.up, up)) {
      const box = { x: chart.left + left * width, y: chart.bottom - top * height, width: (right - left) * width, height: (top - bottom) * height };
      chart.add("rect", { class: "halo", ...box });
      chart.add("rect", { class: kind, ...box });
    }
  }
  return [areaMark(kind), "the operating window"];
}

const currentMark = (x, y) => svg("path", { class: "current", d: "M0,-8L2.4,-2.4L8,0L2.4,2.4L0,8L-2.4,2.4L-8,0L-2.4,-2.4Z", transform: `translate(${x},${y})` });

/** A tap only says what is at that spot. The settings change when the reader asks for it. */
function offerSpot(x, y) {
  const changes = roughly([state.across, x], [state.up, y]);
  const point = changed(state.point, ...changes);
  const pairs = changes.map(([column, value]) => [INPUTS[column].name, INPUTS[column].labels?.[value] ?? String(value)]);
  if (isAllowed(point)) {
    pairs.push([state.view.nameAt(state.index), meanText(state.view.at(point)(state.index))]);
    if (HAS_CHANCE) pairs.push(["chance", chanceText(chanceAt(point))]);
  } else pairs.push(["not allowed", brokenBy(point).join("; ")]);
  const button = html("button", {}, "Use these settings");
  button.addEventListener("click", () => goTo(point));
  const list = html("dl", {}, ...pairs.flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]));
  byId("map-card").replaceChildren(html("b", {}, "At this spot"), list, html("p", {}, button));
}

function drawSurface() {
  const shown = colouring();
  const [across, up] = [state.across, state.up].map((column) => mapAxis(INPUTS[column]));
  const cells = across.values.flatMap((x, i) => up.values.map((y, j) => {
    const point = changed(state.point, [state.across, x], [state.up, y]);
    return isAllowed(point) ? { i, j, value: shown.valueAt(point), isRisky: isLikelyToFail(point) } : { i, j, value: NaN };
  }));
  const colours = shown.scaleOf(cells.map((cell) => cell.value));
  const titles = { acrossTitle: INPUTS[state.across].name, upTitle: INPUTS[state.up].name };
  const description = `${shown.name} over ${titles.acrossTitle} and ${titles.upTitle}, with the runs`;
  const height = Math.max(clamp(byId("surface").clientWidth * 0.75, 320, 460), 70 + 18 * Math.min(up.scale.slots ?? 0, MOST_SLOTS));
  const chart = new Chart(byId("surface"), { across: across.scale, up: up.scale, height, description, ...titles });
  const size = { width: (chart.right - chart.left) / across.values.length, height: (chart.bottom - chart.top) / up.values.length };
  const layer = chart.add("g", { "shape-rendering": "crispEdges" });
  const corner = ({ i, j }) => ({ x: chart.left + i * size.width, y: chart.bottom - (j + 1) * size.height });
  for (const cell of cells) {
    const { value } = cell;
    const paint = Number.isNaN(value) ? { class: "barred" } : { fill: colourAt(colours.place(value)) };
    layer.append(svg("rect", { ...corner(cell), ...size, ...paint }));
  }

  const more = [[currentMark(8, 8), "current settings"]];
  const risky = cells.filter((cell) => cell.isRisky).map(corner);
  if (risky.length) {
    chart.add("path", { class: "hatch", d: risky.map(({ x, y }) => `M${x},${y}l${size.width},${size.height}`).join("") });
    more.push([svg("path", { class: "hatch", d: "M1,1L15,15M8,1L15,8M1,8L8,15" }), "runs are likely to fail"]);
  }
  if (WINDOW) more.push(drawWindow(chart, across, up));
  const marked = markRuns(chart, (run, i) => ({
    x: chart.left + across.placeOfRun(run[state.across], i * SCATTER[0]) * (chart.right - chart.left),
    y: chart.bottom - up.placeOfRun(run[state.up], i * SCATTER[1]) * (chart.bottom - chart.top),
  }));
  const [x, y] = [state.across, state.up].map((column) => atRest(state.point)[column]);
  const placeOf = (axis, column, value) => axis.scale.place(axis.scale.slots ? nearest(INPUTS[column], value) : value);
  chart.node.append(currentMark(
    chart.left + placeOf(across, state.across, x) * (chart.right - chart.left),
    chart.bottom - placeOf(up, state.up, y) * (chart.bottom - chart.top),
  ));
  chart.onClick((x, y) => {
    marked.forget();
    offerSpot(x, y);
  });

  const key = marked.legend(...more);
  if (cells.some((cell) => !Number.isNaN(cell.value))) {
    const [low, high] = [0, 1].map(colours.valueAt);
    const text = (value) => shown.text(value, high - low);
    const ramp = html("i", { class: "ramp", style: `background:linear-gradient(to right,${RAMP.map((rgb) => `rgb(${rgb})`)})` });
    key.append(html("span", {}, `${shown.name}: ${text(low)}`, ramp, text(high)));
  }
  byId("surface").append(key);
  return marked;
}

/** With one input there is no surface, so the runs go on its profile. Those without a result lie along the bottom. */
function drawRunsOnProfile() {
  const { view, index, across: column } = state;
  const stops = profileAlong(column);
  const { runs, measured } = view.heldOut;
  const results = new Map(view.positions ? [] : runs.map((run, i) => [run, measured[i]]));
  const limits = limitsOf(view, index).map((limit) => limit.value);
  const up = scaleFor([...results.values(), ...limits, ...stops.flatMap((stop) => [stop.low, stop.high])], view.log);
  const titles = { acrossTitle: INPUTS[column].name, upTitle: view.nameAt(index) };
  const description = `${titles.upTitle} along ${titles.acrossTitle}, with the runs`;
  const chart = new Chart(byId("surface"), { across: inputScale(INPUTS[column]), up, height: 320, description, ...titles });
  drawProfile(chart, INPUTS[column], stops);
  chart.cursor(state.point[column]);
  const marked = markRuns(chart, (run, i) => ({ x: chart.x(run[column]), y: results.has(i) ? chart.y(results.get(i)) : chart.bottom }));
  byId("surface").append(marked.legend());
  return marked;
}

let mapMarks;

function drawMap() {
  const inputs = state.view.order.length;
  if (!inputs) return;
  mapMarks = inputs > 1 ? drawSurface() : drawRunsOnProfile();
  const marked = mapMarks.marks.length;
  byId("map-note").textContent = [
    inputs > 2 && "The colours hold the other inputs as they are set above. The runs had settings of their own for those.",
    ...[state.across, state.up].map((column) => INPUTS[column]).filter((input) => input?.when).map(
      (input) => `${input.name} applies only when ${input.when.text}. Other runs are drawn in the middle of its axis.`,
    ),
    WINDOW && inputs > 1 && outsideTheWindow().length
      && `The window is dashed, since it does not hold for the current ${outsideTheWindow().map((column) => INPUTS[column].name).join(" and ")}.`,
    TOTALS.length && "A fixed total is kept by its other parts.",
    DATA.constraints.length && "Grey marks settings that break a constraint.",
    marked < DATA.runs.count && `${marked} of the ${DATA.runs.count} runs are shown.`,
  ].filter(Boolean).join(" ");
}

function setUpMap() {
  byId("row").append(...DATA.runs.rows.map((row, run) => html("option", { value: run }, row)));
  byId("row").addEventListener("change", () => mapMarks.showRun((state.run = Number(byId("row").value))));
  for (const [axis, other] of [["across", "up"], ["up", "across"]]) {
    byId(axis).addEventListener("change", () => {
      const chosen = Number(byId(axis).value);
      if (chosen === state[other]) byId(other).value = state[other] = state[axis];
      state[axis] = chosen;
      redraw();
      replaceAddress();
    });
  }
  byId("colouring").hidden = !HAS_CHANCE;
  byId("colour").addEventListener("change", () => {
    state.colour = byId("colour").value;
    drawMap();
    replaceAddress();
  });
}

/** Offer the chosen view's inputs. */
function arrangeMap() {
  const { order } = state.view;
  byId("colour").value = state.colour;
  byId("map").hidden = !order.length;
  byId("axes").hidden = order.length < 2;
  for (const axis of ["across", "up"]) {
    byId(axis).replaceChildren(...order.map((column) => html("option", { value: column }, INPUTS[column].name)));
    byId(axis).value = state[axis];
  }
}
