"use strict";
// What the pages work out about a system. Its inference is `engine`, which is translated from the agent's own.

const total = (values) => values.reduce((sum, value) => sum + value, 0);
const held = (variable, x) => (variable.clamp ? clamp(x, variable.low, variable.high) : x);

/** Each rule's part of the strength that counts. Under "max", that is only the strongest rule of each term. */
function sharesOf(system, strengths) {
  if (system.baseline !== null) {  // In a scorecard, it is the rule's part of all the points that are added or taken.
    const points = strengths.map((strength, rule) => Math.abs(strength * system.output.terms[system.rules[rule].term].constant));
    return points.map((each) => each && each / total(points));
  }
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
  const { constant, slopes } = system.output.terms[system.rules[rule].term];
  return constant + total(slopes.map(([input, slope]) => slope * held(system.inputs[input], values[input])));
}

/** The steps of a program or a term, as the engine takes them. */
function stepsOf(owner) {
  const named = ([operation, target, left, right, weight, a, b, c, d]) => ({ operation, target, left, right, weight, a, b, c, d });
  return (owner.namedSteps ??= owner.steps.map((step) => named(step.map(Number))));
}

const membership = (x, term) => engine.degree_at(stepsOf(term), 0, x);

/** The buffer of some cases, each of which has a value for each of the system's inputs, in order. */
function bufferOf(program, cases) {
  const buffer = Array.from({ length: program.rows }, () => new Float64Array(cases.length));
  program.inputs.forEach((row, input) => row === null || buffer[row].set(cases.map((values) => values[input])));
  engine.run_steps(stepsOf(program), program.first, program.last, buffer, cases.length);
  return buffer;
}

const outputsOf = ({ program }, cases) => [...bufferOf(program, cases)[program.output]];

function infer(system, values) {
  const { program } = system, buffer = bufferOf(program, [values]);
  const strengths = system.rules.map(({ weight }, rule) => buffer[program.rules[rule]][0] * weight);
  return { strengths, shares: sharesOf(system, strengths), output: buffer[program.output][0] };
}

/** The height of a Mamdani system's conclusions, as a function of x. */
function outlineOf({ outline }, values) {
  const steps = stepsOf(outline), buffer = bufferOf(outline, [values]);
  const index = steps.findIndex(({ operation }) => operation === engine.ADD_OUTLINE);
  return (x) => engine.outline_at(steps, index, buffer, 0, x);
}
