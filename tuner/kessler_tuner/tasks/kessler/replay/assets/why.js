"use strict";

/** What the agent read of each asteroid that it ranked. `ranking_bytes` in page.py gives the layout. */
class Rankings {
  constructor(game, bytes) {
    Object.assign(this, { game, bytes, rows: 0 });
    this.systems = game.rankingSystems.map((name) => game.systems.find((system) => system.name === name));
    for (const decision of game.decisions) {
      decision.firstRow = this.rows;
      this.rows += decision.kept;
    }
  }

  cell(row, column) {
    const parts = [0, 1, 2, 3].map((part) => this.bytes[(part * this.bytes.length) / 4 + column * this.rows + row]);
    return new DataView(Uint8Array.from(parts).buffer).getFloat32(0, true);
  }

  /** The asteroids' tracks, the best first. */
  order(decision) {
    return Array.from({ length: decision?.kept ?? 0 }, (_, row) => this.cell(decision.firstRow + row, 0));
  }

  /** An asteroid's place among the asteroids and fragments, its readings and its rank, if they were kept. */
  entry(decision, track) {
    const row = this.order(decision).indexOf(track);
    if (row < 0) return null;
    let column = 1;
    const next = () => this.cell(decision.firstRow + row, column++), place = next();
    const readings = new Map(this.systems.flatMap((system) => system.senses.map((name) => [name, next()])));
    return { place, readings, rank: next() };
  }

  /** In the form of a decision's own working. */
  working(readings) {
    const outputs = new Map();
    return this.systems.map((system) => {
      const { strengths, output } = infer(system, system.inputs.map(({ name }) => outputs.get(name) ?? readings.get(name) ?? 0));
      outputs.set(system.name, output);
      return [system.name, system.senses.map((name) => readings.get(name)), strengths, output];
    });
  }

  /** Why an asteroid or a fragment is not the target, and its working if that is known. */
  whyNot(decision, asked, arena) {
    const { game } = this, system = this.systems.at(-1), body = arena.body(asked, decision, decision.frame);
    if (asked === decision.target) return { text: "This is the target." };
    if (!body) return { text: "Not chosen: it appeared after the latest decision." };
    const [x, y] = game.ships[decision.frame][game.side];
    const [distance, targetDistance] = [body, arena.body(decision.target, decision, decision.frame)].map((each) => Math.hypot(each.x - x, each.y - y));
    if (!decision.ranked) {
      const { picks, because } = game.modes[decision.mode] ?? {};
      const why = because ? `, because ${because}` : ", which its code picks and not its rules";
      return { text: `Not chosen: the policy takes ${picks || "another"} asteroid${why}. This one is ${format(distance)} px away, and the target ${format(targetDistance)} px.` };
    }
    const entry = asked === decision.runnerUp ? { place: 1 } : this.entry(decision, asked);
    if (!entry) return { text: `Not chosen: its ${system.name} is not among the best ${decision.kept} of ${decision.ranked - decision.fragments}. In so dense a game, the page keeps the working of those alone.` };
    const working = entry.readings ? this.working(entry.readings) : decision.runnerUpWorking;
    if (entry.place === 0) return { text: `Not chosen, though ${system.name} ranks it first: the policy’s code takes another.`, working };

    const [target, other] = [decision.working, working].map((each) => caseOf(game, system, each));
    other.output = entry.rank ?? other.output; // That was worked out from readings that were not yet rounded.
    const who = entry.place === 1 ? `The runner-up${body.forecast ? ", a fragment still to come," : ""}` : "This one";
    const rank = `It comes ${ordinal(entry.place + 1)} of ${decision.ranked}, and its ${system.name} is ${toldApart(other.output, target.output).join(" against the target’s ")}.`;
    const outside = distance > decision.zone && targetDistance <= decision.zone;
    const { why, rule } = outside ? { why: `because it is ${format(distance)} px away, and whatever is within ${format(decision.zone)} px comes first` } : difference(game, system, target, other);
    return { text: `${who} is not chosen ${why}. ${rank}`, aside: rule === undefined ? "" : `Rule ${rule + 1}: ${system.texts[rule]}.`, working, rule };
  }
}

/** One system's part of a decision's working, with the outputs of those that feed it among its readings. */
function caseOf(game, system, working) {
  const readings = new Map(working.map(([name, , , output]) => [name, output]));
  const [, values, strengths, output] = working.find(([name]) => name === system.name);
  system.senses.forEach((name, n) => readings.set(name, values[n] ?? game.endless));
  const inputs = system.inputs.map(({ name }) => readings.get(name) ?? 0), shares = sharesOf({ ...system, baseline: null }, strengths);
  return { inputs, output, strengths: strengths.map((each, rule) => shares[rule] && each), levels: strengths.map((_, rule) => levelOf(system, rule, inputs)) };
}

/** As `points_of` in points.py. */
function pointsOf(system, cases, reference) {
  const sum = total(cases.flatMap(({ strengths }) => strengths)) / cases.length || 1;
  return cases.map(({ strengths, levels }) => strengths.map((each, rule) => (system.addsUp ? each * levels[rule] : (each * (levels[rule] - reference)) / sum)));
}

/** The rule that does most to put the target ahead of the other, and the reading by which it does. */
function difference(game, system, target, other) {
  const { low, high, terms } = system.output, reference = (target.output + other.output) / 2;
  const [own, theirs] = pointsOf(system, [target, other], reference), leads = own.map(() => 0);
  const strength = (rule) => Math.max(target.strengths[rule], other.strengths[rule]);
  system.rules.forEach(({ term }, n) => { // As `leads_of` in points.py.
    const alike = [...leads.keys()].filter((k) => k === n || (system.aggregation === "max" && system.rules[k].term === term));
    leads[alike.sort((a, b) => strength(b) - strength(a))[0]] += own[n] - theirs[n];
  });
  const rule = leads.indexOf(Math.max(...leads)), way = Math.sign(target.strengths[rule] - other.strengths[rule]);
  if (target.output - other.output <= 3e-5 * Math.abs(target.output)) return { why: "in a tie, or by a hair: a tie goes to the first in the game’s list" };
  if (!(leads[rule] > 0)) return { why: "on the balance of the rules" };
  const { name, slopes } = terms[system.rules[rule].term], level = target.levels[rule];
  const gaps = system.conditions[rule].map(([variable, word, sign]) => {
    const n = system.inputs.findIndex((each) => each.name === variable), term = system.inputs[n].terms.find((each) => each.name === word);
    const [one, another] = [target, other].map(({ inputs }) => membership(held(system.inputs[n], inputs[n]), term));
    return [way * sign * (one - another), n];
  });
  const steps = slopes.map(([n, slope]) => [slope * (target.inputs[n] - other.inputs[n]), n]);
  const inputs = new Set([gaps, steps].flatMap((sizes) => sizes.filter(([size]) => size > 0).sort(([a], [b]) => b - a).slice(0, 1).map(([, n]) => n)));
  const facts = [...inputs].map((n) => comparison(game, system.words[n], other.inputs[n], target.inputs[n]));
  let why = inputs.size ? `because ${facts.join(", and ")} (rule ${rule + 1})` : `because of rule ${rule + 1}`;
  if (!system.addsUp && !slopes.length && level >= (low + high) / 2 !== level > reference) {
    const [counts, stands] = level > reference ? ["for", "above"] : ["against", "below"];
    why += `. That rule acts against its plain reading here: it counts ${counts} an asteroid, since “${name}” (${format(level)}) is ${stands} what the other rules give`;
  }
  return { why, rule };
}

/** As `Conditions.comparison` in phrases.py. */
function comparison(game, [phrases, unit], asked, target) {
  const digits = digitsToTell(asked, target, 2), [own, other] = [asked, target].map((value) => (phrases.findLast(([least]) => value >= least) ?? phrases[0])[1]);
  const amount = (x, suffix = unit) => `${reading(x, game.endless, digits)}${suffix.startsWith("°") ? "" : " "}${suffix}`.trim();
  const fill = (words, x) => words.replace(/\{(abs|number)?\}/g, (_, kind) => (kind === "number" ? amount(x, "") : amount(kind ? Math.abs(x) : x)));
  if (own !== other) return `${fill(own, asked)}, while for the target ${fill(other, target)}`;
  return `${fill(own.includes("{") ? own : `${own} ({})`, asked)}, against ${amount(own.includes("{abs}") ? Math.abs(target) : target, own.includes("{number}") ? "" : unit)} for the target`;
}

/** A scorecard's sum as bars: a row for each rule that counts or is cited, and a column for each case. */
function pointsTable(system, cases, headings, cited) {
  const points = pointsOf(system, cases), { name, baseline, threshold } = system, outputs = cases.map(({ output }) => output);
  const rules = [...system.labels.keys()].filter((rule) => cited.includes(rule) || points.some((each) => each[rule]));
  const values = [...points.flat(), ...(threshold === null ? [] : [threshold, ...outputs])];
  const low = Math.min(0, ...values), span = Math.max(0, ...values) - low || 1, at = (value) => (value - low) / span;
  const bar = (value, text, mark = null) => element("td", {}, element("span", {
    className: `points ${value < 0 ? "loss" : "gain"} ${mark === null ? "" : "marked"}`,
    style: `--from: ${at(Math.min(value, 0))}; --to: ${at(Math.max(value, 0))}; --mark: ${at(mark ?? 0)}`,
  }), element("b", {}, text));
  const row = (className, count, label, cells) => element("tr", { className }, element("td", { className: "count" }, count), element("td", {}, label), ...cells);
  const signed = (value) => (value > 0 ? "+" : "") + format(Number(value.toFixed(3)));
  const totals = toldApart(outputs[0], outputs[1] ?? threshold ?? outputs[0]);
  const sum = `${name}, from a baseline of ${format(baseline ?? 0, 6)}${threshold === null ? "" : `. A yes needs more than ${format(threshold, 6)}`}`;
  return element("table", { className: "scorecard" },
    ...(cases.length > 1 ? [element("tr", {}, ...["", "", ...headings].map((each) => element("th", {}, each)))] : []),
    ...rules.map((rule) => row(cited.includes(rule) ? "cited" : "", `${rule + 1}`, system.labels[rule].replace(/^-/, "−"), points.map((each) => bar(each[rule], signed(each[rule]))))),
    row("sum", "", sum, outputs.map((output, n) => bar(threshold === null ? 0 : output, totals[n], threshold))));
}

const digitsToTell = (one, other, least) => [0, 1, 2, 3].map((more) => least + more).find((digits) => format(one, digits) !== format(other, digits)) ?? least;
const toldApart = (one, other) => [one, other].map((each) => format(each, digitsToTell(one, other, 3)));
const reading = (value, endless, digits) => (Math.abs(value ?? Infinity) >= endless ? `${value < 0 ? "−" : ""}∞` : format(value, digits));

function ordinal(count) {
  return count + ({ one: "st", two: "nd", few: "rd" }[new Intl.PluralRules("en", { type: "ordinal" }).select(count)] ?? "th");
}
