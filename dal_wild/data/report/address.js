// What the reader has chosen is kept after the # of the address, so that Back, reload and a copied link all work.

const HAS_ADDRESS = location.protocol !== "about:"; // a notebook's frame has none
const settingKey = (input) => `set.${input.name}`;

function addressOfState() {
  const { view, index, point, across, up, colour } = state;
  const fields = INPUTS.map((input, column) => [settingKey(input), input.labels?.[point[column]] ?? point[column]]);
  fields.push(["result", view.name], ["point", index], ["colours", colour]);
  if (view.order.length > 1) fields.push(["across", INPUTS[across].name], ["up", INPUTS[up].name]);
  return `#${new URLSearchParams(fields)}`;
}

/** New settings are a step that Back undoes. */
function pushAddress() {
  if (HAS_ADDRESS && location.hash !== addressOfState()) history.pushState(null, "", addressOfState());
}

/** Another view of the same settings is not. */
function replaceAddress() {
  if (HAS_ADDRESS) history.replaceState(null, "", addressOfState());
}

/** An input's value in the address, or null if it has none that can be used. */
function settingIn(fields, input) {
  const text = fields.get(settingKey(input));
  if (input.labels) return input.values.find((code) => input.labels[code] === text) ?? null;
  return text && Number.isFinite(Number(text)) ? clamp(Number(text), input.low, input.high) : null;
}

/** Whatever the address lacks, or has wrong, is as when the page first opens. */
function stateInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = VIEWS.find((own) => own.name === fields.get("result")) ?? VIEWS[DATA.firstView];
  const found = openingOf(view);
  found.point = INPUTS.map((input, column) => settingIn(fields, input) ?? DATA.start[column]);
  found.colour = HAS_CHANCE && fields.get("colours") === "chance" ? "chance" : "result";
  found.index = range(view.points.length).find((index) => String(index) === fields.get("point")) ?? found.index;
  const [across, up] = ["across", "up"].map((axis) => view.order.find((column) => INPUTS[column].name === fields.get(axis)));
  return across !== undefined && up !== undefined && across !== up ? { ...found, across, up } : found;
}
