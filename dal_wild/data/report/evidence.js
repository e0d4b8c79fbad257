// The charts that do not depend on the reader's settings, such as held-out predictions and the shares along a curve.

const CROWD = 300; // more marks than this are fainter

function drawParity(view) {
  const { measured, predicted, runs, indices, sides, surprising, count } = view.heldOut;
  const values = [...measured.filter((_, i) => !surprising.includes(i)), ...predicted];
  const scale = scaleFor(values, view.log && values.every((value) => value > 0));
  const chart = new Chart(byId("parity"), {
    across: scale,
    up: scale,
    height: Math.min(byId("parity").clientWidth, 420),
    description: `Held-out predictions of ${view.name} against its results`,
    acrossTitle: `measured ${view.name}`,
    upTitle: "predicted without that run",
  });
  chart.add("line", { class: "diagonal", x1: chart.left, y1: chart.bottom, x2: chart.right, y2: chart.top });
  const marks = runs.map((run, i) => {
    const usual = DATA.runs.states[run] === "other" ? "other" : ["atMost", "held", "atLeast"][sides[i] + 1];
    const detail = [["predicted", format(predicted[i], measured[i] - predicted[i])]];
    if (view.positions) detail.unshift([view.points[indices[i]], resultText(view.heldOut, i)]);
    return { run, kind: surprising.includes(i) ? "surprising" : usual, x: chart.x(measured[i]), y: chart.y(predicted[i]), detail };
  });
  byId("parity").classList.toggle("crowded", runs.length > CROWD);
  byId("parity").append(new RunMarks(chart, byId("parity-card"), marks).legend());
  if (runs.length < count) byId("parity").append(html("p", { class: "note" }, `A sample of ${runs.length} values.`));
}

function drawExamples(view) {
  const { examples = [] } = view;
  const plots = examples.map(() => html("div"));
  byId("examples").replaceChildren(...plots);
  const up = scaleFor(examples.flatMap(({ measured, predicted }) => [...measured, ...predicted]), view.log);
  examples.forEach(({ title, measured, predicted }, i) => {
    const chart = new Chart(plots[i], { across: curveScale(view), up, height: 200, description: title, upTitle: title });
    chart.line(pairsAlong(view, measured), PALETTE[1]);
    chart.line(pairsAlong(view, predicted), PALETTE[0]);
    plots[i].append(legend([lineMark(PALETTE[1]), "measured"], [lineMark(PALETTE[0]), "held-out prediction"]));
  });
}

function drawSharesAlong(view) {
  byId("along").replaceChildren();
  if (!view.along?.length) return;
  const title = `Share of the variation along ${view.name}, in %`;
  const percents = view.along.map((shares) => Array.from(shares, (share) => 100 * share));
  const up = scaleFor([0, ...percents.flat()]);
  const chart = new Chart(byId("along"), { across: curveScale(view), up, height: 240, description: title, upTitle: title });
  percents.forEach((values, i) => chart.line(pairsAlong(view, values), PALETTE[i]));
  byId("along").append(legend(...percents.map((_, i) => [lineMark(PALETTE[i]), INPUTS[view.order[i]].name])));
}

/** Each block's shift. Dates lie along a time axis, and are joined by a line. */
function drawBlocks(view) {
  const plots = view.blocks.map(() => html("div"));
  byId("blocks").hidden = !plots.length;
  byId("shifts").replaceChildren(...plots);
  view.blocks.forEach(({ name, labels, days, shifts }, i) => {
    const places = days ?? range(labels.length);
    const chart = new Chart(plots[i], {
      across: days ? scaleFor(days) : slotScale(places, (place) => labels[place]),
      up: scaleFor([0, ...shifts], false, 0.1),
      height: 220,
      description: `The shift of ${view.name} for each ${name}`,
      acrossTitle: days ? `days since ${labels[0]}` : name,
      upTitle: `shift of ${view.name}`,
    });
    chart.add("line", { class: "diagonal", x1: chart.left, x2: chart.right, y1: chart.y(0), y2: chart.y(0) });
    if (days) chart.line(days.map((day, n) => [day, shifts[n]]));
    places.forEach((place, n) => {
      const tip = svg("title", {}, `${labels[n]}: ${format(shifts[n])}`);
      chart.add("circle", { cx: chart.x(place), cy: chart.y(shifts[n]), r: 4, fill: PALETTE[0] }, tip);
    });
  });
}

function drawEvidence() {
  drawOverview();
  drawTradeOff();
  drawParity(state.view);
  drawExamples(state.view);
  drawBlocks(state.view);
  drawSharesAlong(state.view);
}
