"use strict";

const PLOT_OPTIONS = { displayModeBar: false, responsive: true };

/** Draws a chart, or draws it again. Its buttons save it, and its viewBox lets a printed page shrink it. */
async function plot(chart, data, layout) {
  const isNew = !chart.data;
  await Plotly.react(chart, data, layout, PLOT_OPTIONS);
  if (!isNew) return;
  const scalable = () => chart.querySelectorAll(".main-svg").forEach((svg) => svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`));
  chart.on("plotly_afterplot", scalable);
  scalable();
  const filename = chart.dataset.name.replace(/[^\p{L}\p{N}]+/gu, "-");
  const button = (format, scale) => {
    const onclick = () => Plotly.downloadImage(chart, { format: format.toLowerCase(), filename, scale, width: chart.clientWidth, height: chart.clientHeight });
    return element("button", { title: `Save “${chart.dataset.name}” as ${format}`, onclick }, format);
  };
  chart.append(element("span", { className: "save" }, button("PNG", 3), button("SVG", 1)));
  if (chart.closest(".front")) chart.on("plotly_click", ({ points }) => choose(chart, points[0].customdata));
}

/** Shows one agent of a front, and marks its point. */
function choose(within, file) {
  if (!file) return;
  const front = within.closest(".front"), chosen = front.querySelector(".chosen");
  for (const each of chosen.children) each.hidden = each.dataset.file !== file;
  for (const each of front.querySelectorAll("button[data-file]")) each.ariaPressed = each.dataset.file === file;
  chosen.scrollIntoView({ block: "nearest" });
  for (const chart of front.querySelectorAll(".js-plotly-plot")) {
    const selectedpoints = chart.data.map(({ customdata }) => customdata?.flatMap((each, place) => (each === file ? [place] : [])) ?? null);
    Plotly.restyle(chart, { selectedpoints, "selected.marker.size": 16, "unselected.marker.opacity": 0.45 });
  }
}

document.addEventListener("click", ({ target }) => target.matches("button[data-file]") && choose(target, target.dataset.file));

/** One at a time, so that the page can be read at once. */
async function plotAll(holder) {
  for (const chart of holder.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    await new Promise((resume) => setTimeout(resume));
    const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
    await plot(chart, data, layout);
  }
}

let openedForPrint = [];
addEventListener("beforeprint", () => (openedForPrint = [...document.querySelectorAll("details:not([open])")]).forEach((each) => (each.open = true)));
addEventListener("afterprint", () => openedForPrint.forEach((each) => (each.open = false)));
