"use strict";
// Inference for the report's rule viewer, which must answer offline. The tests hold it to `infer`.
// The replay infers nothing: it shows what the agent itself worked out.

const CONNECTIVES = { min: (a, b) => Math.min(a, b), max: (a, b) => Math.max(a, b), product: (a, b) => a * b, probor: (a, b) => a + b - a * b };
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const held = (variable, x) => (variable.clamp ? clamp(x, variable.low, variable.high) : x);

function membership(x, [a, b, c, d]) {
  if (x >= b && x <= c) return 1;
  if (x <= a || x >= d) return 0;
  return x < b ? (x - a) / (b - a) : (d - x) / (d - c);
}

function truth(system, [kind, ...parts], values) {
  if (kind === "is") return membership(values[parts[0]], system.inputs[parts[0]].terms[parts[1]].corners);
  const truths = parts.map((part) => truth(system, part, values));
  return kind === "not" ? 1 - truths[0] : truths.reduce(CONNECTIVES[kind]);
}

/** Each rule's part of the strength that counts. Under "max", that is only the strongest rule of each term. */
function sharesOf(system, strengths) {
  const strongest = [];
  system.rules.forEach(({ term }, rule) => {
    if (!(strengths[strongest[term]] >= strengths[rule])) strongest[term] = rule;
  });
  const counted = strengths.map((strength, rule) => (system.aggregation === "max" && !strongest.includes(rule) ? 0 : strength));
  const sum = total(counted);
  return counted.map((strength) => (sum > 0 ? strength / sum : 0));
}

/** The output towards which a rule pulls. */
function levelOf(system, rule, values) {
  const { corners, constant, slopes } = system.output.terms[system.rules[rule].term];
  if (corners) return (corners[1] + corners[2]) / 2;
  return constant + total(slopes.map(([input, slope]) => slope * held(system.inputs[input], values[input])));
}

/** A Mamdani system's conclusions: the height of each at x, and of all together. */
function conclusionsOf(system, strengths) {
  const imply = CONNECTIVES[system.implication];
  const fired = system.rules
    .map(({ term }, rule) => ({ corners: system.output.terms[term].corners, level: strengths[rule] }))
    .filter(({ level }) => level > 0);
  const heights = (x) => fired.map(({ corners, level }) => imply(level, membership(x, corners)));
  return { fired, heights, height: (x) => (system.aggregation === "sum" ? total(heights(x)) : Math.max(0, ...heights(x))) };
}

/** Places and weights whose weighted sum integrates the conclusions, and x times them, exactly. */
function exactPoints({ low, high }, { fired, heights }) {
  const between = (points) => {
    const sorted = [...new Set(points.map((x) => clamp(x, low, high)))].sort((a, b) => a - b);
    return sorted.slice(1).map((end, i) => [sorted[i], end - sorted[i]]);
  };
  const cuts = [low, high, ...fired.flatMap(({ corners: [a, b, c, d], level }) => [a, b, c, d, a + level * (b - a), d - level * (d - c)])];
  for (const [start, width] of between(cuts)) {
    // Here every conclusion is a straight line, so their outline bends only where two cross.
    const near = heights(start + width / 3), far = heights(start + (2 * width) / 3);
    for (let i = 0; i < near.length; i++) {
      for (let k = 0; k < i; k++) {
        const gap = near[i] - near[k], crossing = (1 + gap / (gap - far[i] + far[k])) / 3;
        if (crossing > 0 && crossing < 1) cuts.push(start + crossing * width);
      }
    }
  }
  const gauss = [0.5 - 0.5 / Math.sqrt(3), 0.5 + 0.5 / Math.sqrt(3)];
  return between(cuts).flatMap(([start, width]) => gauss.map((part) => [start + part * width, width / 2]));
}

function sampledPoints({ output: { low, high }, centroid, samples }) {
  const margin = centroid === "midpoints" ? (high - low) / samples / 2 : 0;
  return Array.from({ length: samples }, (_, i) => [low + margin + ((high - low - 2 * margin) * i) / (samples - 1), 1]);
}

/** `values` has one for each of the system's inputs, in order. */
function infer(system, values) {
  const within = values.map((x, input) => held(system.inputs[input], x));
  const strengths = system.rules.map(({ antecedent, weight }) => truth(system, antecedent, within) * weight);
  const shares = sharesOf(system, strengths);
  let masses = shares.map((share, rule) => [levelOf(system, rule, values), share]);
  if (system.inference === "mamdani") {
    const conclusions = conclusionsOf(system, strengths);
    const points = system.centroid === "exact" ? exactPoints(system.output, conclusions) : sampledPoints(system);
    masses = points.map(([x, weight]) => [x, weight * conclusions.height(x)]);
  }
  const mass = total(masses.map(([, weight]) => weight));
  const centre = mass > 0 ? total(masses.map(([x, weight]) => x * weight)) / mass : (system.default ?? NaN);
  return { strengths, shares, output: held(system.output, centre) };
}
