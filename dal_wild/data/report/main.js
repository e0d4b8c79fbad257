// Starts the page, and draws it again after each change.

const MAP_DELAY = 80; // milliseconds: the map is the slowest chart, so it waits until a slider rests
let mapTimer;

function redraw() {
  drawReadout();
  drawCurve();
  drawPanels();
  clearTimeout(mapTimer);
  mapTimer = setTimeout(drawMap, MAP_DELAY);
}

/** The part of the state that a view starts with: the middle of its curve, and its two strongest inputs on the map. */
const openingOf = (view) => ({ view, index: Math.floor(view.points.length / 2), across: view.order[0], up: view.order[1] });

/** Draw the whole page for some `changes` of the state. */
function show(changes) {
  Object.assign(state, changes);
  const number = VIEWS.indexOf(state.view);
  byId("view").selectedIndex = number;
  for (const section of document.querySelectorAll("[data-view]")) section.hidden = Number(section.dataset.view) !== number;
  arrangeProfiler();
  arrangeMap();
  drawEvidence();
  redraw();
  clearTimeout(mapTimer);
  drawMap();
}

byId("choice").hidden = VIEWS.length === 1;
byId("view").append(...VIEWS.map((view) => html("option", {}, view.name)));
byId("view").addEventListener("change", () => {
  show(openingOf(VIEWS[byId("view").selectedIndex]));
  replaceAddress();
});
setUpProfiler();
setUpMap();
setUpBest();
setUpPrinting();
show(stateInAddress());
addEventListener("popstate", () => show(stateInAddress()));

let drawnWidth = document.body.clientWidth;
addEventListener("resize", () => {
  if (isPrinting() || document.body.clientWidth === drawnWidth) return; // a phone's height changes as it scrolls
  drawnWidth = document.body.clientWidth;
  drawEvidence();
  redraw();
});
