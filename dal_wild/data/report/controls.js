// What the reader has chosen, and the controls that change it.

const state = { view: VIEWS[0], index: 0, point: [...DATA.start], across: null, up: null, colour: "result", run: null };
const SLIDER_STEPS = 200;
const MANY_LEVELS = 8; // a category with more gets a wider panel

/** After Back, a browser would put old values into the controls, and tell no script. */
const control = (name, attributes, ...children) => html(name, { ...attributes, autocomplete: "off" }, ...children);

/** Show a point without a step in the browser's history, as while a slider is dragged. */
function preview(point) {
  state.point = [...point];
  redraw();
}

function goTo(point) {
  preview(point);
  pushAddress();
}

const setInputs = (...changes) => goTo(changed(state.point, ...changes));

/** The round settings nearest to some [column, value] pairs. */
const roughly = (...changes) => changes.map(([column, value]) => [column, nearest(INPUTS[column], rounded(INPUTS[column], value))]);
const setRoughly = (...changes) => setInputs(...roughly(...changes));

/** Why a typed number became another. It is empty if it did not. */
function whyReplaced(input, typed, setting) {
  if (!Number.isFinite(typed)) return `That is not a number, so the setting stays at ${setting}.`;
  if (isClose(typed, setting)) return "";
  if (typed < input.low || typed > input.high) return `${typed} is outside the range of ${input.low} to ${input.high}, so ${setting} is used.`;
  return `${typed} cannot be set, so the nearest setting, ${setting}, is used.`;
}

function categoryControl(column) {
  const input = INPUTS[column];
  const select = control("select", {}, ...input.values.map((code) => html("option", { value: code }, input.labels[code])));
  select.addEventListener("change", () => setInputs([column, Number(select.value)]));
  return { field: select, below: [], show: (value) => (select.value = value) };
}

function numberControl(column) {
  const input = INPUTS[column];
  const options = optionsOf(input, SLIDER_STEPS);
  const last = options ? options.length - 1 : SLIDER_STEPS;
  const field = control("input", { type: "number", min: input.low, max: input.high, step: input.step || "any" });
  const slider = control("input", { type: "range", class: "slider", min: 0, max: last, "aria-label": input.name });
  slider.addEventListener("input", () => {
    const [change] = options ? [[column, options[slider.valueAsNumber]]] : roughly([column, fromUnit(input, slider.valueAsNumber / last)]);
    preview(changed(state.point, change));
  });
  slider.addEventListener("change", () => pushAddress());
  const replaced = html("p", { class: "warning replaced", role: "status" });
  let shown = null;
  field.addEventListener("change", () => {
    shown = null; // so that a number that cannot be set is replaced
    const typed = field.valueAsNumber;
    const setting = Number.isFinite(typed) ? nearest(input, typed) : state.point[column];
    setInputs([column, setting]);
    replaced.textContent = whyReplaced(input, typed, tidy(setting));
  });
  function show(value) {
    if (value === shown) return; // leave alone what the reader is typing
    shown = value;
    replaced.textContent = "";
    field.value = tidy(value) === value ? value : rounded(input, value);
    slider.value = options ? options.indexOf(nearest(input, value)) : toUnit(input, value) * last;
    slider.setAttribute("aria-valuetext", field.value);
  }
  return { field, below: [slider, replaced], show };
}

/** For each input: its `node`, the `plot` in it, and how to `show` a point. */
const PANELS = INPUTS.map((input, column) => {
  const { field, below, show } = input.labels ? categoryControl(column) : numberControl(column);
  const plot = html("div");
  const note = html("p", { class: "note", hidden: "" }, `Applies only when ${input.when?.text}.`);
  const node = html("div", { class: input.labels && input.values.length > MANY_LEVELS ? "panel wide" : "panel" }, html("label", {}, html("span", {}, input.name), field), note, plot, ...below);
  function showAt(point) {
    const applies = appliesAt(point, input);
    for (const part of [field, plot, ...below]) part.style.display = applies ? "" : "none";
    note.hidden = applies;
    show(point[column]);
  }
  return { node, plot, show: showAt };
});
