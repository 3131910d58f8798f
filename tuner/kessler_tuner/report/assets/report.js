"use strict";

// Charts are drawn one at a time, so that the verdict can be read at once.
(async () => {
  if (byId("viewer")) window.viewer = new Viewer(JSON.parse(byId("systems").textContent));
  for (const chart of document.querySelectorAll(".chart")) {
    await new Promise((resume) => setTimeout(resume));
    const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
    await Plotly.newPlot(chart, data, layout, PLOT_OPTIONS);
  }
  document.body.dataset.ready = "yes";
})();
