"use strict";

const ACCOUNT_SHOWN = 1.5; // s after a death
const MARK_WIDTH = 17; // px

async function unpacked(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Replay {
  constructor(game, rankings) {
    Object.assign(this, { game, rankings, arena: new Arena(byId("arena"), game), last: game.ships.length - 1 });
    Object.assign(this, { frame: 0, selected: null, playing: false, pinned: null });
    this.events = this.findEvents();
    this.drawTimeline();
    this.listen();
    this.followAddress();
  }

  followAddress() {
    this.stepTo(Math.round(Number(location.hash.slice(1)) * this.game.frequency) || 0);
  }

  address() {
    return `${location.href.split("#")[0]}#${Number((this.frame / this.game.frequency).toFixed(3))}`;
  }

  /** Browsers limit how often the address may change. */
  setAddress() {
    this.addressing ??= setTimeout(() => {
      this.addressing = null;
      history.replaceState(null, "", this.address());
    }, this.playing ? 400 : 50);
  }

  /** A page that may not write to the clipboard offers the link to be copied by hand. */
  async copyLink() {
    this.play(false);
    try {
      await navigator.clipboard.writeText(this.address());
      byId("link").textContent = "Copied";
    } catch {
      prompt("Copy this link:", this.address());
    }
  }

  /** The decision being carried out in a frame. One that keeps an earlier one's target only amends that one. */
  decisionAt(frame) {
    const { decisions, actions } = this.game;
    const latest = frame < actions.length ? decisions.findLast((each) => each.frame <= frame) : undefined;
    if (!latest || "target" in latest) return latest;
    const plan = decisions.findLast((each) => each.frame < latest.frame && "target" in each);
    if (!plan) return latest;
    const amended = (key, name) => [...new Map([...plan[key], ...latest[key]].map((each) => [name(each), each])).values()];
    return { ...plan, mode: latest.mode, clauses: amended("clauses", ([does, , , system]) => system || does), working: amended("working", ([system]) => system) };
  }

  /** The decisions and the deaths, in order of time. An answer is left out while it and its rules stay the same. */
  transcript() {
    const { decisions, deaths, frequency } = this.game, gist = ([does, why, , , rules]) => `${does} ${rules} ${why.replace(/[\d.]/g, "")}`;
    const line = (text, aside) => (aside ? `${text} [${aside}]` : text);
    const entries = [
      ...decisions.map(({ frame, clauses, target }, n) => {
        const before = decisions[n - 1], said = before?.clauses.map(gist) ?? [];
        const news = clauses.filter((clause, k) => !said.includes(gist(clause)) || (k === 0 && `${target}` !== `${before.target}`));
        return [frame, news.map(([does, why, aside]) => line(does + why, aside))];
      }),
      ...deaths.map(({ frame, what, lines }) => [frame, [what, ...lines.map(([text, aside]) => line(text, aside))]]),
    ].filter(([, lines]) => lines.length);
    const time = (frame) => `[${(frame / frequency).toFixed(3).padStart(7)} s] `;
    return entries.sort(([a], [b]) => a - b).map(([frame, lines]) => `${time(frame)}${lines.join(`\n${" ".repeat(time(frame).length)}`)}\n`).join("");
  }

  findEvents() {
    const { deaths, mines, mineOwners, names, colours, frequency } = this.game;
    return [
      ...deaths.map(({ frame, ships, what }) => ({ frame, sign: "✕", title: what, colour: ships.length === 1 && colours.ships[ships[0]] })),
      ...mines.map(([first], mine) => {
        const owner = mineOwners[mine], title = `${names[owner] ?? "A ship"} lays a mine at ${((first - 1) / frequency).toFixed(2)} s.`;
        return { frame: first - 1, sign: "◆", title, colour: colours.ships[owner] };
      }),
    ].sort((a, b) => a.frame - b.frame);
  }

  /** Each mark takes the lowest lane in which it hides no other. */
  stackMarks() {
    const holder = byId("events"), ends = [];
    this.events.forEach(({ frame }, n) => {
      const x = (holder.clientWidth * frame) / Math.max(1, this.last), free = ends.findIndex((end) => end <= x);
      const lane = free < 0 ? ends.length : free;
      ends[lane] = x + MARK_WIDTH;
      holder.children[n].style.setProperty("--lane", lane);
    });
    holder.style.setProperty("--lanes", Math.max(1, ends.length));
  }

  drawTimeline() {
    const { game, last } = this, at = (frame) => `left: ${(100 * frame) / Math.max(1, last)}%`;
    byId("scrubber").max = last;
    for (const { frame, sign, title, colour } of this.events) {
      const onclick = () => this.stepTo(frame);
      byId("events").append(element("button", { style: `${at(frame)}; color: ${colour || "inherit"}`, title, ariaLabel: title, onclick }, sign));
    }
    const seconds = last / game.frequency, step = [0.1, 0.5, 1, 2, 5, 10, 20, 60, 300].find((each) => seconds / each <= Math.min(12, innerWidth / 60)) ?? 1200;
    for (let tick = 0; tick * step <= seconds; tick++) {
      byId("ticks").append(element("span", { style: at(tick * step * game.frequency) }, `${format(tick * step)} s`));
    }
    const pen = Object.assign(byId("modes"), { width: last + 1 }).getContext("2d");
    for (const { frame, mode } of game.decisions.filter((each) => each.mode !== null)) {
      pen.fillStyle = game.colours.modes[mode];
      pen.fillRect(frame, 0, game.actions.length - frame, 1);
    }
  }

  listen() {
    const keys = {
      " ": () => this.play(!this.playing),
      ArrowLeft: (stride) => this.stepTo(this.frame - stride),
      ArrowRight: (stride) => this.stepTo(this.frame + stride),
      Home: () => this.stepTo(0),
      End: () => this.stepTo(this.last),
      "[": () => this.stepTo(this.events.findLast((each) => each.frame < this.frame)?.frame ?? 0),
      "]": () => this.stepTo(this.events.find((each) => each.frame > this.frame)?.frame ?? this.last),
      n: () => this.askNext(),
      N: () => this.askNext(),
      Escape: () => this.ask(null),
      "+": () => this.zoom(1.5),
      "=": () => this.zoom(1.5),
      "-": () => this.zoom(1 / 1.5),
    };
    addEventListener("keydown", (event) => {
      // AltGr, which some keyboards need for a bracket, arrives as Ctrl and Alt together.
      if (!(event.key in keys) || event.metaKey || event.ctrlKey !== event.altKey) return;
      if (event.target.matches(event.key === " " ? "button, select" : "select")) return; // The key is that control's.
      event.preventDefault();
      keys[event.key](event.shiftKey ? Math.round(this.game.frequency) : 1);
    });
    byId("play").onclick = keys[" "];
    byId("back").onclick = () => keys.ArrowLeft(1);
    byId("forward").onclick = () => keys.ArrowRight(1);
    byId("transcript").onclick = () => element("a", { href: URL.createObjectURL(new Blob([this.transcript()])), download: "reasons.txt" }).click();
    byId("link").onclick = () => this.copyLink();
    byId("dismiss").onclick = keys.Escape;
    byId("scrubber").oninput = (event) => this.stepTo(Number(event.target.value));
    byId("arena").onclick = (event) => this.ask(this.arena.bodyAt(event.offsetX, event.offsetY, this.frame, this.decisionAt(this.frame)));
    byId("closer").onclick = keys["+"];
    byId("farther").onclick = keys["-"];
    byId("arena").onwheel = (event) => {
      if (!event.ctrlKey && document.documentElement.scrollHeight > innerHeight) return; // The wheel is the page's.
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15);
    };
    document.querySelectorAll(".account button").forEach((button, n) => (button.onclick = () => {
      this.pinned = this.game.deaths[n];
      this.stepTo(this.pinned.foreseen);
    }));
    addEventListener("hashchange", () => this.followAddress());
    new ResizeObserver(() => {
      byId("reason").style.minHeight = "";
      requestAnimationFrame(() => this.stackMarks());
      this.draw();
    }).observe(byId("arena"));
    this.stackMarks();
  }

  zoom(factor) {
    this.arena.zoom = clamp(this.arena.zoom * factor, 1, 8);
    this.draw();
  }

  play(playing) {
    this.playing = playing;
    byId("play").textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.animation);
    let position = this.frame < this.last ? this.frame : 0, before = null;
    const advance = (now) => {
      position += (Math.min(now - (before ?? now), 250) / 1000) * this.game.frequency * byId("speed").value;
      before = now;
      this.show(Math.floor(position));
      if (position < this.last) this.animation = requestAnimationFrame(advance);
      else this.play(false);
    };
    if (playing) this.animation = requestAnimationFrame(advance);
  }

  stepTo(frame) {
    this.play(false);
    this.show(frame);
  }

  ask(asteroid) {
    this.selected = this.decisionAt(this.frame)?.target === undefined ? null : asteroid;
    this.stepTo(this.frame);
    if (this.selected !== null) byId("asked").scrollIntoView({ block: "nearest" });
  }

  /** Goes down the ranking. */
  askNext() {
    const decision = this.decisionAt(this.frame), present = this.arena.present("asteroids", this.frame).map(({ id }) => id);
    const ranked = this.rankings.order(decision).filter((id) => present.includes(id));
    const runnerUp = this.arena.body(decision?.runnerUp, decision, this.frame) ? [decision.runnerUp] : [];
    const others = [...new Set([...runnerUp, ...ranked, ...present])].filter((id) => id !== decision?.target);
    this.ask(others[(others.indexOf(this.selected) + 1) % others.length] ?? null);
  }

  draw() {
    this.arena.draw(this.frame, this.decisionAt(this.frame), this.selected);
  }

  show(wanted) {
    const { game, arena, rankings } = this, frame = (this.frame = clamp(wanted, 0, this.last)), decision = this.decisionAt(frame);
    const lasts = (id) => (Array.isArray(id) ? id === decision.runnerUp || id === decision.target : arena.place("asteroids", id, frame));
    if (!decision || (this.selected !== null && !lasts(this.selected))) this.selected = null;
    this.draw();
    this.setAddress();
    byId("scrubber").value = frame;
    byId("link").textContent = "Copy link";
    byId("clock").textContent = `${(frame / game.frequency).toFixed(2)} s · frame ${frame}`;
    byId("status").textContent = `asteroids ${arena.present("asteroids", frame).length}`;
    document.querySelectorAll(".running").forEach((score, ship) => {
      const hits = game.hits[frame][ship], lives = game.ships[frame][ship]?.[3] ?? 0;
      score.textContent = `${hits === undefined ? "" : `${hits} hit${hits === 1 ? "" : "s"} · `}${lives} ${lives === 1 ? "life" : "lives"}`;
    });
    byId("mode").textContent = game.modes[decision?.mode]?.name ?? "";
    byId("mode").style.setProperty("--colour", game.colours.modes[decision?.mode] ?? "");
    byId("action").textContent = this.describeAction(frame, decision);
    if (game.systems.length) this.showReasons(decision);
    document.querySelectorAll(".account").forEach((account, n) => {
      const death = game.deaths[n], from = death === this.pinned ? death.foreseen : death.frame;
      account.classList.toggle("current", frame >= from && frame <= death.frame + ACCOUNT_SHOWN * game.frequency);
    });

    const answer = this.selected === null ? {} : rankings.whyNot(decision, this.selected, arena), asked = answer.working ?? [];
    byId("asked").hidden = this.selected === null;
    byId("hint")?.toggleAttribute("hidden", this.selected !== null);
    byId("why-not").textContent = answer.text ?? "";
    byId("why-not-working").replaceChildren(answer.working ? this.figures(rankings.systems.at(-1), [decision.working, asked], "this one", [answer.rule], answer.aside) : "");
    document.querySelectorAll(".system").forEach((section, index) => {
      const system = game.systems[index], ofSystem = ([name]) => name === system.name;
      const ranks = rankings.systems.includes(system), working = asked.find(ofSystem) ?? decision?.working.find(ofSystem);
      const note = !working ? "not asked in this decision" : asked.some(ofSystem) ? "for the asteroid you asked about" : ranks ? "for the target" : "";
      this.showSystem(section, system, working, note);
    });
  }

  /** In play the list only grows, so that the rules below it stand still. */
  showReasons(decision) {
    const list = byId("reason");
    list.style.minHeight = this.playing ? `${list.offsetHeight}px` : "";
    list.replaceChildren(...(decision?.clauses ?? []).map(([does, why, aside, name, rules]) => {
      const system = this.game.systems.find((each) => each.name === name);
      const workings = decision.runnerUpWorking.at(-1)?.[0] === name ? [decision.working, decision.runnerUpWorking] : [decision.working];
      return element("li", {}, element("b", {}, does), why, this.figures(system, workings, "runner-up", rules, aside));
    }));
  }

  /** A scorecard's bars if any rule gives points, or else the figures and the rules in words. */
  figures(system, workings, other, cited, aside = "") {
    const cases = system?.labels ? workings.map((each) => caseOf(this.game, system, each)) : [];
    if (!cases.some(({ strengths }) => strengths.some(Boolean))) return element("small", { className: "soft" }, aside);
    return pointsTable(system, cases, ["target", other], cited);
  }

  describeAction(frame, decision) {
    if (frame >= this.game.actions.length) return frame === this.last ? "The game is over." : `${this.game.names[this.game.side]} has no lives left.`;
    const [thrust, turn, fire, mine] = this.game.actions[frame];
    const age = decision && frame > decision.frame && `decided ${format((frame - decision.frame) / this.game.frequency, 2)} s ago`;
    const turning = turn ? `turn ${Math.abs(turn)}°/s ${turn > 0 ? "left" : "right"}` : "no turn";
    return [`thrust ${format(thrust)} px/s²`, turning, fire && "fire", mine && "mine", age].filter(Boolean).join(" · ");
  }

  showSystem(section, system, working, note) {
    const [, senses, strengths, output] = working ?? [];
    section.querySelector("output").textContent = working ? `= ${format(output, 4)} ${system.output.unit}` : "";
    section.querySelector(".case").textContent = note;
    section.querySelector(".senses").replaceChildren(...(senses ?? []).map((value, index) => {
      const { name, unit, meaning } = system.inputs.find((input) => input.name === system.senses[index]);
      const text = `${reading(value, this.game.endless)} ${/\d/.test(unit) ? "" : unit}`;
      return element("span", { title: meaning }, `${name} `, element("b", {}, text));
    }));
    showFiring(section.querySelector(".firing"), strengths, strengths && sharesOf(system, strengths));
  }
}

Promise.all([unpacked("game"), unpacked("rankings")]).then(([text, bytes]) => {
  const game = JSON.parse(new TextDecoder().decode(text));
  window.replay = new Replay(game, new Rankings(game, bytes));
  document.body.dataset.ready = "yes";
});
