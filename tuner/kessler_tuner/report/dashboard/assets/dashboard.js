"use strict";

const POLL_MS = 2000;
const WHILE_READING_MS = 100; // The server reads a little more of its journals each time that it is asked.

const parsed = (text) => new DOMParser().parseFromString(text, "text/html");
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** Makes in `shown` the changes from `before` to `after`. What the reader has opened, chosen or selected stays. */
function patch(shown, before, after) {
  if (before.isEqualNode(after)) return;
  const alike = after instanceof Element && before.nodeName === after.nodeName && before.id === after.id && before.className === after.className;
  if (alike && after.matches(".chart")) {
    shown.dataset.name = after.dataset.name;
    shown.querySelector("script").textContent = after.textContent;
    return due.add(shown);
  }
  if (!alike || after.matches(".front")) return shown.replaceWith(document.importNode(after, true));
  for (const { name } of before.attributes) if (!after.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of after.attributes) if (before.getAttribute(name) !== value) shown.setAttribute(name, value);
  const [was, is] = [before, after].map((each) => [...each.childNodes]);
  [...shown.childNodes].slice(0, was.length).forEach((child, place) => (is[place] ? patch(child, was[place], is[place]) : child.remove()));
  shown.append(...is.slice(was.length).map((each) => document.importNode(each, true)));
}

const due = new WeakSet(); // The charts whose figures have changed since they were drawn.
let plotly; // It is large, so the page does not wait for it.

async function drawCharts() {
  for (const chart of document.querySelectorAll(".chart")) {
    if (chart.closest("details:not([open])") || (chart.data && !due.delete(chart))) continue;
    await (plotly ??= new Promise((onload) => document.head.append(element("script", { src: "/assets/plotly.min.js", onload }))));
    const { data, layout } = JSON.parse(chart.querySelector("script").textContent);
    await plot(chart, data, layout);
    await pause(0);
  }
}

async function follow() {
  for (let before = byId("live").cloneNode(true); ; ) {
    await pause(0);
    await drawCharts();
    const reading = before.dataset.reading === "true" && byId("lost").hidden;
    if (!reading) document.body.dataset.ready = "yes";
    await pause(reading ? WHILE_READING_MS : POLL_MS);
    const page = await fetch("/", { cache: "no-store" }).then((answer) => answer.text()).then(parsed, () => null);
    const after = page?.getElementById("live");
    byId("lost").hidden = Boolean(after);
    if (!after) continue;
    document.title = page.title;
    patch(byId("live"), before, after);
    before = after;
  }
}

addEventListener("load", follow);
