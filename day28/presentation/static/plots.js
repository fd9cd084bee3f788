// Draws every figure on the page. Each .plot holds its Plotly figure as JSON.
(() => {
  const axis = { gridcolor: "#e9edf0", zerolinecolor: "#c3cbd1", zeroline: false, automargin: true };
  const template = {
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 13, color: "#26323b" },
      margin: { l: 56, r: 24, t: 28, b: 48 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      hovermode: "closest",
      modebar: { bgcolor: "rgba(0,0,0,0)", color: "#b4bec5", activecolor: "#1f6f9f" },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
      xaxis: { ...axis, title: { standoff: 10, font: { size: 13 } } },
      yaxis: { ...axis, title: { standoff: 10, font: { size: 13 } } },
    },
  };
  const config = {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  };
  const plots = [...document.querySelectorAll(".plot")];
  for (const plot of plots) {
    const { data, layout } = JSON.parse(plot.querySelector("script").textContent);
    plot.style.height = `${layout.height ?? 340}px`;
    Plotly.newPlot(plot, data, { template, ...layout, height: undefined }, config);
  }
  const refit = () => plots.filter((plot) => plot.offsetWidth).forEach((plot) => Plotly.relayout(plot, { autosize: true }));
  matchMedia("print").addEventListener("change", refit);
  document.addEventListener("toggle", refit, true);
})();
