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

  /** The fewest senses in which the loser, given the winner's readings, would catch up with it. */
  contrast(winner, loser) {
    const rank = (readings) => this.working(readings).at(-1)[3], wanted = rank(winner);
    const differing = [...winner.keys()].filter((name) => Math.abs(winner.get(name) - loser.get(name)) > 1e-3 * Math.abs(winner.get(name)));
    const given = (names) => rank(new Map([...loser, ...names.map((name) => [name, winner.get(name)])]));
    const enough = wanted - 0.02 * (wanted - rank(loser)); // The page's readings are rounded.
    for (let sets = [[]]; sets.length && sets.length < 400;) {
      sets = sets.flatMap((set) => differing.slice(differing.indexOf(set.at(-1)) + 1).map((name) => [...set, name]));
      const [best] = sets.map((set) => [given(set), set]).sort(([a], [b]) => b - a);
      if (best?.[0] >= enough) return best[1];
    }
    return differing;
  }

  /** As `phrase` in phrases.py fills in a sense's words. */
  phrase(name, value, digits) {
    const system = this.systems.find(({ senses }) => senses.includes(name)), [phrases, unit] = system.words[system.senses.indexOf(name)];
    const amount = (x, suffix) => `${reading(x, this.game.endless, digits)}${suffix.startsWith("°") ? "" : " "}${suffix}`.trim();
    const [, words] = phrases.findLast(([least]) => value >= least) ?? phrases[0];
    const fillings = { "{}": amount(value, unit), "{abs}": amount(Math.abs(value), unit), "{number}": amount(value, "") };
    return words.replace(/\{(abs|number)?\}/g, (gap) => fillings[gap]);
  }

  phrases(names, readings, others) {
    const digits = (name) => (this.phrase(name, readings.get(name), 2) === this.phrase(name, others.get(name), 2) ? 3 : 2);
    return new Intl.ListFormat("en").format(names.map((name) => this.phrase(name, readings.get(name), digits(name))));
  }

  whyNot(decision, track, arena) {
    const { game } = this, system = this.systems.at(-1);
    if (track === decision.target) return "This is the target.";
    const asteroid = arena.place("asteroids", track, decision.frame);
    if (!asteroid) return "Not chosen: it appeared after the latest decision.";
    const [x, y] = game.ships[decision.frame][game.side];
    const [distance, targetDistance] = [asteroid, arena.body(decision.target, decision, decision.frame)].map((each) => Math.hypot(each.x - x, each.y - y));
    if (!decision.ranked) {
      const { picks, because } = game.modes[decision.mode] ?? {};
      return `Not chosen: the policy takes ${picks || "another"} asteroid${because ? `, because ${because}` : ", which its code picks and not its rules"}. This one is ${format(distance)} px away, and the target ${format(targetDistance)} px.`;
    }
    const entry = this.entry(decision, track);
    if (!entry) return `Not chosen: its ${system.name} is not among the best ${decision.kept} of ${decision.ranked - decision.fragments}. In so dense a game, the page keeps the working of those alone.`;
    if (entry.place === 0) return `Not chosen, though ${system.name} ranks it first: the policy’s code takes another.`;

    const chosen = this.systems.map(({ name }) => decision.working.find(([each]) => each === name)), best = chosen.at(-1)[3];
    const figures = `It comes ${ordinal(entry.place + 1)} of ${decision.ranked} asteroids${decision.fragments ? " and fragments to come" : ""}. `
      + `Its ${system.name} is ${format(entry.rank, 4)} against the target’s ${format(best, 4)}.`;
    if (distance > decision.zone && targetDistance <= decision.zone) {
      return `Not chosen because it is ${format(distance)} px away, and whatever is within ${format(decision.zone)} px comes first. ${figures}`;
    }
    const winner = new Map(this.systems.flatMap(({ senses }, n) => senses.map((name, k) => [name, chosen[n][1][k]])));
    const names = best - entry.rank > 1e-4 * Math.abs(best) ? this.contrast(winner, entry.readings) : [];
    if (!names.length) return `Not chosen, in a tie or by a hair: a tie goes to the first in the game’s list. ${figures}`;
    const close = best - entry.rank <= game.close * (system.output.high - system.output.low) ? ", but only just," : "";
    return `Not chosen${close} because ${this.phrases(names, entry.readings, winner)}. For the target, ${this.phrases(names, winner, entry.readings)}. ${figures}`;
  }
}

const reading = (value, endless, digits) => (Math.abs(value ?? Infinity) >= endless ? `${value < 0 ? "−" : ""}∞` : format(value, digits));

function ordinal(count) {
  return count + ({ one: "st", two: "nd", few: "rd" }[new Intl.PluralRules("en", { type: "ordinal" }).select(count)] ?? "th");
}
