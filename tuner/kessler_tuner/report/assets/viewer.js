"use strict";

const SURFACE_POINTS = 41;
const AGENTS = ["before", "after"];
const UNREMEMBERED = { autocomplete: "off" }; // Otherwise, after Back, a browser fills in what another system's input held.

/** Plotly reads a few HTML tags in any text. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const spread = ({ low, high }, count) => Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));

/** A variable's range as a small picture: lines of [x, degree] points, a mark at the value, and a caption. */
function sketch(variable, lines, value, caption) {
  const svg = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, setting] of Object.entries(attributes)) made.setAttribute(name, setting);
    return made;
  };
  const picture = svg("svg", { class: "sketch", viewBox: "-0.003 0 1.006 1.05", preserveAspectRatio: "none" });
  const across = (x) => clamp((x - variable.low) / (variable.high - variable.low), -50, 50);
  const mark = Number.isNaN(value) ? [] : [{ colour: "#1b2330", points: [0, 1.05].map((y) => [clamp(value, variable.low, variable.high), y]) }];
  for (const { colour, points, opacity = 0.14, width = 1.5 } of [{ colour: "#c3c9d3", points: [[variable.low, 0], [variable.high, 0]] }, ...lines, ...mark]) {
    const path = points.map(([x, y]) => `${across(x)},${1.05 - y}`).join(" ");
    picture.append(svg("polyline", { points: path, stroke: colour, "stroke-width": width, fill: colour, "fill-opacity": opacity }));
  }
  const end = (x) => element("span", { className: "whole" }, `${format(x, 6)} ${/\d/.test(variable.unit) ? "" : variable.unit}`);
  return [picture, element("p", { className: "degrees" }, end(variable.low), element("span", {}, ...caption), end(variable.high))];
}

const termOutline = ({ colour, points }) => ({ colour, points });
const termChip = ({ name, colour }, figure) => element("span", { className: "term", style: `--term: ${colour}` }, `${name} ${figure}`);

class Viewer {
  /** `systems` holds each system before and after tuning. Both have the same inputs. */
  constructor(systems) {
    this.systems = systems;
    byId("system").onchange = () => this.open();
    byId("agent").onchange = () => this.update();
    byId("across").onchange = byId("up").onchange = () => this.drawSurfaces();
    this.open();
    byId("surfaces").on("plotly_click", ({ points: [{ x, y }] }) => {
      const [across, up] = this.axes();
      if (up !== across) this.values[up] = y;
      this.set(across, x);
    });
  }

  open() {
    this.pair = this.systems[byId("system").selectedIndex];
    const { inputs } = this.pair.after;
    this.values = inputs.map(({ low, high }) => Number((low + (high - low) / 4).toPrecision(6)));
    const read = inputs.map((_, input) => input).filter((input) => AGENTS.some((agent) => this.pair[agent].inputs[input].read));
    this.controls = read.map((input) => {
      const { name, label, meaning, low, high } = inputs[input];
      const oninput = ({ target }) => Number.isFinite(target.valueAsNumber) && this.set(input, target.valueAsNumber, target);
      const slider = element("input", { ...UNREMEMBERED, type: "range", min: low, max: high, step: (high - low) / 200, ariaLabel: name, oninput });
      const box = element("input", { ...UNREMEMBERED, type: "number", step: "any", oninput }), picture = element("div", {});
      const whole = element("div", { className: "input" }, element("label", { title: meaning }, label, box), picture, slider);
      return { input, slider, box, picture, whole };
    });
    byId("inputs").replaceChildren(...this.controls.map(({ whole }) => whole));
    // The surface opens on the inputs with the most terms, which have the most to show.
    const richest = read.toSorted((a, b) => inputs[b].terms.length - inputs[a].terms.length || inputs[b].high - inputs[a].high);
    ["across", "up"].forEach((id, place) => {
      byId(id).replaceChildren(...read.map((input) => new Option(inputs[input].name, input)));
      byId(id).value = richest[place] ?? richest[0];
    });
    this.update();
    this.drawSurfaces();
  }

  axes() {
    return ["across", "up"].map((id) => Number(byId(id).value));
  }

  set(input, value, source) {
    this.values[input] = value;
    this.update(source);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.drawSurfaces(), 120);
  }

  update(source) {
    const agent = byId("agent").value, other = AGENTS.find((each) => each !== agent), system = this.pair[agent];
    for (const { input, slider, box, picture } of this.controls) {
      const variable = system.inputs[input], value = this.values[input];
      for (const control of [slider, box]) if (control !== source) control.value = Number(value.toPrecision(12));
      const degrees = variable.terms.map((term) => termChip(term, membership(held(variable, value), term).toFixed(2)));
      picture.replaceChildren(...sketch(variable, variable.terms.map(termOutline), value, degrees));
    }
    const { strengths, shares, output } = infer(system, this.values), shown = byId(`firing-${byId("system").selectedIndex}-${agent}`);
    for (const list of document.querySelectorAll(".rule-list")) list.hidden = list !== shown;
    showFiring(shown.querySelector("table"), strengths, shares);
    byId("output-name").textContent = system.name;
    Object.assign(byId("output"), { className: agent, textContent: `${format(output, 6)} ${system.output.unit}`.trim() });
    byId("output").dataset.exact = output;
    const note = total(strengths) > 0 ? "" : "no rule fires; ";
    byId("other-output").textContent = `${note}${format(infer(this.pair[other], this.values).output, 6)} ${other} tuning`;
    byId("conclusion").replaceChildren(...this.conclusion(system, strengths, shares, output));
  }

  /** Mamdani: the outline from which the output comes. TSK: each term's share, where it pulls. A scorecard: its sum. */
  conclusion(system, strengths, shares, output) {
    if (system.baseline !== null) {
      const added = strengths.map((strength, rule) => strength * levelOf(system, rule, this.values)).filter(Boolean);
      const sum = added.map((points) => ` ${points < 0 ? "−" : "+"} ${format(Math.abs(points), 4)}`).join("");
      return sketch(system.output, [], output, [`baseline ${format(system.baseline, 6)}${sum}`]);
    }
    const { terms, low, high } = system.output, ruleOf = (term) => system.rules.findIndex((rule) => rule.term === term);
    const termShares = terms.map((_, term) => total(shares.filter((_, rule) => system.rules[rule].term === term)));
    const caption = terms.map((term, index) => termChip(term, `${Math.round(100 * termShares[index])}%`));
    if (system.inference === "tsk") {
      const stems = terms.flatMap(({ colour }, term) => {
        const x = termShares[term] && clamp(levelOf(system, ruleOf(term), this.values), low, high);
        return termShares[term] ? [{ colour, width: 7, points: [[x, 0], [x, termShares[term]]] }] : [];
      });
      return sketch(system.output, stems, output, caption);
    }
    const height = outlineOf(system, this.values), outline = spread(system.output, 201).map((x) => [x, height(x)]);
    const peak = Math.max(1, ...outline.map(([, y]) => y)), points = [[low, 0], ...outline.map(([x, y]) => [x, y / peak]), [high, 0]];
    return sketch(system.output, [...terms.map(termOutline), { colour: "#596272", opacity: 0.4, points }], output, caption);
  }

  drawSurfaces() {
    const [across, up] = this.axes(), { inputs, output } = this.pair.after;
    const x = spread(inputs[across], SURFACE_POINTS), y = spread(inputs[up], SURFACE_POINTS);
    const row = (agent, values) => outputsOf(this.pair[agent], x.map((value) => values.with(across, value)));
    const axis = ({ label }, more) => ({ title: { text: plain(label), standoff: 8 }, zeroline: false, fixedrange: true, automargin: true, ...more });
    const layout = { height: 400, margin: { l: 60, r: 20, t: 34, b: 50 }, font: { family: "Inter, system-ui, sans-serif", color: "#1b2330" } };
    if (across === up) {
      const lines = AGENTS.map((agent) => ({ x, y: row(agent, this.values), name: agent, line: { color: styleColour(agent), width: 3 } }));
      return plot(byId("surfaces"), lines, { ...layout, xaxis: axis(inputs[across]), yaxis: axis(output) });
    }
    const here = [across, up].map((input) => [clamp(this.values[input], inputs[input].low, inputs[input].high)]);
    const traces = AGENTS.flatMap((agent, side) => {
      const xaxis = side ? "x2" : "x", z = y.map((value) => row(agent, this.values.with(up, value)));
      const marker = { color: "#fff", size: 11, line: { color: "#1b2330", width: 2 } };
      return [
        { type: "contour", x, y, z, xaxis, coloraxis: "coloraxis", contours: { coloring: "heatmap" }, line: { color: "#ffffff50" }, hoverinfo: "x+y+z" },
        { x: here[0], y: here[1], xaxis, mode: "markers", marker, hoverinfo: "skip", cliponaxis: false },
      ];
    });
    const domains = [[0, 0.48], [0.52, 1]], range = ({ low, high }) => [low, high];
    return plot(byId("surfaces"), traces, {
      ...layout,
      showlegend: false,
      xaxis: axis(inputs[across], { domain: domains[0], range: range(inputs[across]) }),
      xaxis2: axis(inputs[across], { domain: domains[1], range: range(inputs[across]) }),
      yaxis: axis(inputs[up], { range: range(inputs[up]) }),
      coloraxis: { colorscale: "Viridis", colorbar: { title: { text: plain(output.label), side: "right" }, thickness: 14, outlinewidth: 0 } },
      annotations: AGENTS.map((agent, side) => ({
        text: `<b>${agent}</b>`, font: { size: 14, color: styleColour(agent) }, showarrow: false,
        xref: "paper", yref: "paper", x: domains[side][0], y: 1.01, xanchor: "left", yanchor: "bottom",
      })),
    });
  }
}
