// The warnings of nbs/model/predictions.ipynb, for a point that breaks no constraint.

const WARNINGS = MODEL.warnings;
const REMOTENESS = WARNINGS.far.remoteness.map((data) => new Remoteness(data));
const SURPRISING_POINTS = rowsOf(WARNINGS.surprising, INPUTS.length);

/** A point as `Space.encode` gives it, with a column for each of a category's levels. */
const oneHot = (point) => atRest(point).flatMap((value, i) => {
  const { levels } = INPUTS[i].scale;
  return levels ? range(levels).map((code) => (code === value ? 1 : -1) * Math.SQRT1_2) : scaled(INPUTS[i], value);
});

const isOutside = (point) => INPUTS.some((input, i) => {
  const isWithin = input.labels ? input.values.includes(point[i]) : isClose(point[i], clamp(point[i], input.low, input.high));
  return appliesAt(point, input) && !isWithin;
});

function isFar(point) {
  const { runs, reach } = WARNINGS.far;
  return runs ? distanceToNearest(oneHot(point), runs) > reach : REMOTENESS.some((own) => own.isFar(encoded(point)));
}

function asMade({ scale }, value, scatter, score) {
  const variance = Math.log1p((scatter / value) ** 2);
  if (scale.log) return value * Math.exp(Math.sqrt(variance) * score - variance / 2);
  const [made, period] = [value + scatter * score, scale.high - scale.low];
  return scale.periodic ? made - period * Math.floor((made - scale.low) / period) : made;
}

const reachesBeyond = (point) => WARNINGS.scatter.some(([column, scatter, low, high]) => {
  const ends = [-1, 1].map((side) => asMade(INPUTS[column], atRest(point)[column], scatter, side * WARNINGS.beyond));
  return ends.some((end) => end < low || end > high);
});

const FAILURE = WARNINGS.failure;
const FAILURE_FIT = FAILURE && new Fit(FAILURE.fit, FAILURE.encoding);

const chanceOfFailure = (point) => (FAILURE ? FAILURE_FIT.at(encoded(point, FAILURE.encoding))(0).mean : 0);
const isLikelyToFail = (point) => chanceOfFailure(point) > 0.5;

function warningsAt(point) {
  const reasons = {
    "outside the space": isOutside(point),
    "far from the data": isFar(point),
    "its scatter reaches beyond the runs": reachesBeyond(point),
    "likely to fail": isLikelyToFail(point),
    "a run here gave a surprising result": SURPRISING_POINTS.some((run) => atRest(point).every((value, i) => value === run[i])),
  };
  return Object.keys(reasons).filter((reason) => reasons[reason]);
}
