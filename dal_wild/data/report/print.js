// On paper nothing can be chosen, so every result gets pages of its own, and every control becomes the text of its value.

const OF_EACH_RESULT = ["profiler", "shares", "map", "evidence", "blocks"];
const isPrinting = () => document.body.classList.contains("printing");

/** A copy of a section as it stands now. */
function snapshotOf(section) {
  const copy = section.cloneNode(true);
  const controls = section.querySelectorAll(".panel select, .panel input[type=number]");
  copy.querySelectorAll(".panel select, .panel input[type=number]").forEach((field, i) => {
    field.replaceWith(html("span", { style: field.style.cssText }, `= ${controls[i].selectedOptions?.[0]?.text ?? controls[i].value}`));
  });
  return copy;
}

function pagesOf(view, isFirst) {
  show({ ...(view === state.view ? {} : openingOf(view)), colour: "result" });
  const sections = OF_EACH_RESULT.map((id) => snapshotOf(byId(id)));
  if (!isFirst) sections.forEach((section) => section.querySelectorAll(".once").forEach((part) => part.remove()));
  return html("div", { class: "result" }, html("h1", {}, view.name), ...sections);
}

function chanceMap() {
  show({ colour: "chance" });
  const copy = snapshotOf(byId("map"));
  copy.querySelector("h2").textContent = "The chance of passing";
  return copy;
}

function setUpPrinting() {
  let onScreen;
  let folded;
  addEventListener("beforeprint", () => {
    if (isPrinting()) return;
    onScreen = { ...state };
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const details of folded) details.open = true;
    document.body.classList.add("printing");
    const pages = HAS_CHANCE && state.view.order.length > 1 ? [chanceMap()] : [];
    pages.push(...VIEWS.map((view, i) => pagesOf(view, i === 0)));
    byId("printed").replaceChildren(...pages);
    document.body.classList.add("printed");
  });
  addEventListener("afterprint", () => {
    if (!isPrinting()) return;
    byId("printed").replaceChildren();
    document.body.classList.remove("printing", "printed");
    for (const details of folded) details.open = false;
    show(onScreen);
  });
}
