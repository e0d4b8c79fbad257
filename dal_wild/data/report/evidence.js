// The charts that do not depend on the reader's settings: held-out predictions, and the shares along a curve.

const MOST_LABELS = 8; // of suspect results

function drawParity(view) {
  const { measured, predicted, suspect, rows, count } = view.heldOut;
  const values = [...measured, ...predicted];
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
  rows.forEach((row, i) => {
    const [cx, cy] = [chart.x(measured[i]), chart.y(predicted[i])];
    const title = svg("title", {}, `row ${row}: measured ${measured[i]}, predicted ${format(predicted[i], measured[i] - predicted[i])}`);
    chart.add("circle", { class: suspect.includes(i) ? "suspect" : "held", cx, cy, r: view.positions ? 2 : 3.5 }, title);
    if (!suspect.includes(i) || suspect.length > MOST_LABELS) return;
    const isRight = cx > (chart.left + chart.right) / 2;
    chart.add("text", { x: cx + (isRight ? -8 : 8), y: cy + 4, "text-anchor": isRight ? "end" : "start" }, `row ${row}`);
  });
  if (suspect.length) byId("parity").append(legend([svg("circle", { class: "suspect", cx: 8, cy: 8, r: 3.5 }), "looks mistyped"]));
  if (rows.length < count) byId("parity").append(html("p", { class: "note" }, `A sample of ${rows.length} values.`));
}

const pairsAlong = (view, values) => view.positions.map((x, i) => [x, values[i]]);

function drawExamples(view) {
  const { examples } = view.heldOut;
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
  if (!view.along.length) return;
  const title = `Share of the variation along ${view.name}, in %`;
  const percents = view.along.map((shares) => Array.from(shares, (share) => 100 * share));
  const up = scaleFor([0, ...percents.flat()]);
  const chart = new Chart(byId("along"), { across: curveScale(view), up, height: 240, description: title, upTitle: title });
  percents.forEach((values, i) => chart.line(pairsAlong(view, values), PALETTE[i]));
  byId("along").append(legend(...percents.map((_, i) => [lineMark(PALETTE[i]), INPUTS[view.order[i]].name])));
}

function drawEvidence() {
  drawParity(state.view);
  drawExamples(state.view);
  drawSharesAlong(state.view);
}
