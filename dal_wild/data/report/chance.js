// The chance that a run works and meets the conditions, and the operating window. nbs/explain/payload.ipynb writes their numbers.

const GOAL = DATA.goal;
const WINDOW = DATA.window;
const HAS_CHANCE = Boolean(GOAL || FAILURE);
const CHANCE_NAME = GOAL ? `Chance of meeting ${GOAL.text}` : "Chance of not failing";
const SCORES = GOAL ? rowsOf(GOAL.scores, GOAL.width) : [];
const MAP_SAMPLE = WARNINGS.scatter.length ? 16 : 64; // each scattered part needs a prediction of its own

/** A function from a standard normal score to one target's result. A compact copy of a model knows only a mean and a band. */
function resultsOf({ view, index, levels }, point) {
  const { mean, low, high, result } = VIEWS[view].at(point)(index);
  if (result) return result;
  if (!levels) return (score) => mean + (score * (score < 0 ? mean - low : high - mean)) / BAND_SCORE;
  const above = Math.max(levels.findIndex((level) => level >= clamp(mean, levels[0], levels.at(-1))), 1);
  const share = (mean - levels[above - 1]) / (levels[above] - levels[above - 1]);
  return (score) => levels[normalCdf(score) < share ? above : above - 1];
}

/** A point as it is made, if its scattering inputs have the first of these `scores`. */
function madeFrom(point, scores) {
  const made = [...point];
  WARNINGS.scatter.forEach(([column, scatter], i) => (made[column] = asMade(INPUTS[column], point[column], scatter, scores[i])));
  return made;
}

function chanceAt(point, sample = SCORES.length) {
  const works = 1 - chanceOfFailure(point);
  if (!GOAL) return works;
  const scattering = WARNINGS.scatter.length;
  const drawsAt = (made) => GOAL.targets.map((target) => resultsOf(target, made));
  const withoutScatter = scattering ? null : drawsAt(point);
  const passing = SCORES.slice(0, sample).filter((scores) => {
    const made = madeFrom(point, scores);
    const results = (withoutScatter ?? drawsAt(made)).map((draw, i) => draw(scores[scattering + i]));
    return GOAL.trees.every((tree) => evaluate(tree, [...asCounted(made), ...results]));
  });
  return (works * passing.length) / sample;
}

function chanceText(chance) {
  if (chance > 0.99) return "over 99%";
  return chance < 0.01 ? "under 1%" : `${Math.round(100 * chance)}%`;
}

/** The {value, text} of each limit on one result, or on one point of a curve. */
const limitsOf = (view, index) => (GOAL?.targets ?? []).filter((one) => VIEWS[one.view] === view && one.index === index).flatMap((one) => one.limits);

function isInWindow(column, value) {
  const side = WINDOW.sides[column];
  if (!side || side.codes) return !side || side.codes.includes(value);
  const { low, high, periodic } = INPUTS[column].scale;
  const values = periodic ? [value, value - (high - low), value + (high - low)] : [value];
  return values.some((own) => isClose(own, clamp(own, side.low, side.high)));
}
