// The package's own model, evaluated: nbs/explain/model_data.ipynb writes its numbers. Each class follows the Python one of its name.

const MODEL = DATA.model;
const { NUMBER, CATEGORY, BITS, LEVEL_GAP, TAIL, FURTHEST, TURN, WHOLLY_REMOTE, BAND_SCORE } = MODEL.constants;

/** A number from -1 to 1, a point on a circle, or a category's code. */
function scaled({ scale }, value) {
  if (scale.levels) return [value];
  if (scale.low === scale.high) return [0];
  const place = toUnit(scale, value);
  return scale.periodic ? [Math.cos(2 * Math.PI * place), Math.sin(2 * Math.PI * place)] : [2 * place - 1];
}

/** A point as the kernel takes it. The last column is the source, which here is always the real one. */
function encoded(point, encoding = MODEL.encoding) {
  const raw = atRest(point).flatMap((value, i) => scaled(INPUTS[i], value));
  const coded = (column) => encoding.codes[column]?.[raw[column]] ?? Math.round(raw[column] * 2 ** BITS) / 2 ** BITS;
  return [...encoding.order.map(coded), 0];
}

const correlation = (square, roughness) => Math.exp((-(1 + roughness) * square) / (1 + Math.sqrt(1 + roughness ** 2 * square)));

function bent(value, bend) {
  const [tilt, inside] = [Math.tanh(bend), clamp(value, -1, 1)];
  return Math.log1p(tilt * inside) / bend + ((value - inside) * tilt) / (bend * (1 + tilt * inside));
}

class Process {
  constructor(data, { settings, unknown }, { kinds, distances } = MODEL.encoding) {
    Object.assign(this, data, { kinds, distances });
    const points = rowsOf(settings, kinds.length + 1);
    this.count = points.length;
    this.sources = points.map((point) => point.at(-1));
    this.inputs = kinds.map((kind, j) => ({
      unknown: Float64Array.from(points, (_, n) => unknown?.[n * kinds.length + j] ?? 0),
      runs: Float64Array.from(points, (point) => (kind === NUMBER ? bent(point[j], this.bends[j]) : point[j])),
      factors: new Float64Array(this.count),
      squares: new Float64Array(this.count),
    }));
  }

  /** One input's terms against each run. They are kept, since neighbouring points of a chart differ in an input or two. */
  terms(j, value) {
    const [input, kind, share, described] = [this.inputs[j], this.kinds[j], this.shares[j], this.describedShares[j]];
    if (input.value === value) return input;
    input.value = value;
    const here = kind === NUMBER ? bent(value, this.bends[j]) : value;
    for (let n = 0; n < this.count; n++) {
      const there = input.runs[n];
      let square = kind === NUMBER ? (here - there) ** 2 : LEVEL_GAP * (here !== there);
      if (kind > CATEGORY) square = described * this.distances[kind][here].at(there) + (1 - described) * square;
      square += input.unknown[n];
      input.factors[n] = 1 - share + share * correlation(square / this.lengths[j] ** 2, this.roughness);
      input.squares[n] = square / this.radialLengths[j] ** 2;
    }
    return input;
  }

  /** The prior covariance between `x` and each run. */
  prior(x) {
    const { count, sources } = this;
    const [across, total] = [new Float64Array(count).fill(1), new Float64Array(count)];
    for (let j = 0; j < this.kinds.length; j++) {
      const { factors, squares } = this.terms(j, x[j]);
      for (let n = 0; n < count; n++) {
        across[n] *= factors[n];
        total[n] += squares[n];
      }
    }
    for (let n = 0; n < count; n++) {
      across[n] *= this.productSizes[sources[n]];
      if (sources[n] === 0) across[n] += 1 + this.radialSize * correlation(total[n], this.radialRoughness) + (total[n] ? 0 : this.nugget);
      if (this.fromBlocks) across[n] += this.fromBlocks[n];
    }
    return across;
  }

  moments(x) {
    const { count, alpha, whitener } = this;
    const [across, outputs] = [this.prior(x), alpha.length / count];
    const mean = Array(outputs).fill(0);
    for (let n = 0; n < count; n++) for (let c = 0; c < outputs; c++) mean[c] += across[n] * alpha[n * outputs + c];
    if (!whitener) return { mean, variance: 0, noise: 0 };
    let variance = this.productSizes[0] + 1 + this.radialSize + this.nugget + (this.fromBlocks?.[count] ?? 0);
    for (let n = 0, entry = 0; n < count; n++) {
      let white = 0;
      for (let k = 0; k <= n; k++) white += across[k] * whitener[entry++];
      variance -= white * white;
    }
    return { mean, variance: Math.max(variance, 0) };
  }
}

function distanceToNearest(place, places) {
  let least = Infinity;
  for (let start = 0; start < places.length; start += place.length) {
    let square = 0;
    for (let j = 0; j < place.length && square < least; j++) square += (places[start + j] - place[j]) ** 2;
    least = Math.min(least, square);
  }
  return Math.sqrt(least);
}

class Remoteness {
  constructor(data) {
    Object.assign(this, data);
  }

  at(x) {
    const { low, high, width, numbers } = this;
    const outside = Math.max(...x.map((value, j) => (Math.max(low[j] - value, value - high[j]) * numbers[j]) / width[j]));
    const gap = distanceToNearest(x.map((value, j) => (value * numbers[j]) / width[j]), this.places);
    const newLevels = this.levels.filter(([column, seen]) => MODEL.encoding.kinds[column] > CATEGORY && !seen.includes(x[column]));
    return Math.max(outside - this.margin, gap - this.reach, 0, ...newLevels.map(([, seen]) => 1 / (2 * Math.sqrt(seen.length))));
  }

  isFar(x) {
    return this.at(x) > 0 || this.levels.some(([column, seen]) => !seen.includes(x[column]));
  }

  edge(x) {
    const slack = (j) => (this.numbers[j] ? this.margin * this.width[j] : Infinity);
    return x.map((value, j) => clamp(value, this.low[j] - slack(j), this.high[j] + slack(j)));
  }
}

const meanSquareBetween = (a, b) => average(a.map((value, i) => (value - b[i]) ** 2));

class NoiseMap {
  constructor(data) {
    Object.assign(this, data, { process: new Process(data.process, data.points) });
  }

  at(x) {
    const { mean, variance } = this.process.moments(x);
    return Math.exp(clamp(this.offset + this.scale * mean[0] + (this.scale ** 2 * variance) / 2, ...this.limits));
  }
}

/** The standard normal distribution function, from its Taylor series (Marsaglia, 2004). */
function normalCdf(score) {
  if (Math.abs(score) > 8) return score > 0 ? 1 : 0;
  let [sum, term] = [score, score];
  for (let k = 3; sum + term !== sum; k += 2) {
    term *= (score * score) / k;
    sum += term;
  }
  return clamp(0.5 + (sum * Math.exp((-score * score) / 2)) / Math.sqrt(2 * Math.PI), 0, 1);
}

/** The mean level of a graded result whose latent value is normal. */
function expectedLevel({ levels, cuts }, mean, variance) {
  return cuts.reduce((level, cut, k) => level + (levels[k + 1] - levels[k]) * normalCdf((mean - cut) / Math.sqrt(variance)), levels[0]);
}

/** A mixture of processes. A student's part has one member, and no variance. */
class Part {
  constructor(data, encoding) {
    Object.assign(this, data);
    this.members = data.members.map((member) => new Process(member, data.points ?? MODEL.studentPoints, encoding));
    this.noiseMap = data.noiseMap && new NoiseMap(data.noiseMap);
    this.remoteness = data.remoteness && new Remoteness(data.remoteness);
  }

  nearTheRuns(x) {
    const each = this.members.map((member) => member.moments(x));
    const mean = each[0].mean.map((_, c) => average(each.map((own) => own.mean[c])));
    const variance = average(each.map((own) => own.variance + meanSquareBetween(own.mean, mean))) + this.roundingError;
    const level = clamp(mean[0], ...this.levelRange);
    const learned = average(this.members.map((member) => member.noise * Math.exp(member.noiseGrowth * level)));
    const noise = learned * (this.noiseMap?.at(x) ?? 1) + this.knownNoise;
    return { mean, variance: this.calibration * variance, noise: this.calibration * noise };
  }

  moments(x) {
    if (!this.remoteness) return this.members[0].moments(x);
    const [moments, remoteness] = [this.nearTheRuns(x), this.remoteness.at(x)];
    if (remoteness > 0) {
      const trend = meanSquareBetween(moments.mean, this.nearTheRuns(this.remoteness.edge(x)).mean);
      moments.variance += Math.min(remoteness / WHOLLY_REMOTE, 1) ** 2 + TURN ** 2 * trend;
    }
    return moments;
  }
}

class Fit {
  constructor(data, encoding = MODEL.encoding) {
    Object.assign(this, data);
    this.parts = data.parts.map((part) => new Part(part, encoding));
  }

  /** A function from a standard normal score to a target's result, for a latent `centre` and `deviation`. */
  link(target, centre, deviation) {
    const [origin, span, skew, middle, spread] = ["origin", "span", "skew", "centre", "spread"].map((name) => this.warp[name][target]);
    const [direction, growth] = [span < 0 ? -1 : 1, Math.expm1(skew)];
    const exponentAt = (z) => (z * spread + middle) * direction * skew;
    const surely = Math.min(exponentAt(centre - direction * deviation), Math.log1p(FURTHEST * growth));
    const most = Math.log1p(TAIL * Math.max(growth, Math.expm1(surely)));
    return (score) => {
      const exponent = exponentAt(centre + score * deviation);
      const followed = Math.min(exponent, most);
      return clamp(origin + span * (Math.expm1(followed) / growth + (exponent - followed) / skew), this.low[target], this.high[target]);
    };
  }

  /**
   * A function from a target to its prediction at `x`: the `mean`, the ends of its interval, and the `result` at a standard normal score.
   * A part is evaluated when it is first needed.
   */
  at(x) {
    const [moments, targets] = [[], this.offset.length];
    return (target) => {
      let [centre, variance, noise] = [this.offset[target], 0, 0];
      this.parts.forEach((part, i) => {
        for (let c = 0; c < part.loadings.length / targets; c++) {
          const loading = part.loadings[c * targets + target];
          if (!loading) continue;
          const own = (moments[i] ??= part.moments(x));
          centre += own.mean[c] * loading;
          variance += own.variance * loading ** 2;
          noise += own.noise * loading ** 2;
        }
      });
      const grades = this.grades[target];
      if (grades) {
        const response = (score) => expectedLevel(grades, centre + score * Math.sqrt(variance), noise);
        const level = (score) => grades.levels[grades.cuts.filter((cut) => cut < centre + score * Math.sqrt(variance + noise)).length];
        return { mean: expectedLevel(grades, centre, variance + noise), low: response(-BAND_SCORE), high: response(BAND_SCORE), result: level };
      }
      const result = this.link(target, centre, Math.sqrt(variance + noise));
      return { mean: average(this.scores.map(result)), low: result(-BAND_SCORE), high: result(BAND_SCORE), result };
    };
  }
}

const FITS = MODEL.fits.map((data) => new Fit(data));

/** One result or curve. An `index` is the place along a curve, and 0 for a single result. */
class View {
  constructor(...data) {
    Object.assign(this, ...data);
  }

  /** The prediction alone. */
  value(point, index) {
    return FITS[this.fit].at(encoded(point))(this.first + index).mean;
  }

  /** A function from an index to the prediction at `point`, and the ends of its band. */
  at(point) {
    const [fit, x] = [FITS[this.fit], encoded(point)];
    const predict = fit.at(x);
    if (!this.distilled) return (index) => predict(this.first + index);
    const widths = FITS[this.distilled.widths].at(x);
    return (index) => {
      const { mean } = predict(index);
      const slack = this.distilled.slack[index] * (this.distilled.isRelative ? mean : 1);
      const reach = (side) => Math.hypot(Math.max(widths(side * this.points.length + index).mean, 0), slack);
      return { mean, low: Math.max(mean - reach(0), fit.low[index]), high: Math.min(mean + reach(1), fit.high[index]) };
    };
  }

  nameAt(index) {
    return this.positions ? this.points[index] : this.name;
  }
}

const VIEWS = DATA.views.map((data, i) => new View(data, MODEL.views[i]));
