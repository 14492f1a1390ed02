// Shows the entry of explorerGrid that the sliders select. All the mathematics is in that grid.
"use strict";

const element = (id) => document.getElementById(id);
const START = { features: 10000, useful: 0.01, d: 0.5, samples: 100 };
const PLOT = { left: 44, right: 350, top: 12, bottom: 160 }; // In the SVG's own units.

function percent(risk) {
  return risk < 0.0005 ? "under 0.05%" : `${(100 * risk).toFixed(1)}%`;
}

function readSliders() {
  const design = {};
  for (const [name, stops] of Object.entries(explorerGrid.stops)) {
    const value = stops[element(name).value];
    const text = name === "useful" ? `${100 * value}%` : value.toLocaleString("en");
    element(name).setAttribute("aria-valuetext", text);
    document.querySelector(`output[for=${name}]`).value = text;
    design[name] = value;
  }
  return design;
}

function drawWeight(weights) {
  const z = explorerGrid.z;
  const peak = Math.max(...weights);
  const top = Math.max(1, Math.ceil(2 * peak) / 2);
  const x = (value) => PLOT.left + ((PLOT.right - PLOT.left) * value) / z.at(-1);
  const y = (value) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / top;
  const text = (label, left, height, anchor) =>
    `<text x="${left}" y="${height}" text-anchor="${anchor}">${label}</text>`;
  const points = weights.map((weight, i) => `${x(z[i])},${y(weight)}`);
  element("weight").innerHTML = [
    `<path class="axis" d="M${PLOT.left} ${PLOT.top}V${PLOT.bottom}H${PLOT.right}"/>`,
    `<path class="unit" d="M${PLOT.left} ${y(1)}H${PLOT.right}"/>`,
    `<polyline class="optimal" points="${points.join(" ")}"/>`,
    ...z.filter((value) => value % 2 === 0).map((value) => text(value, x(value), 175, "middle")),
    ...[0, top / 2, top].map((value) => text(value, PLOT.left - 5, y(value) + 4, "end")),
    text("size of a feature's z statistic, √u", x(z.at(-1) / 2), 194, "middle"),
    `<g transform="rotate(-90)">${text("weight (dashed: none)", -y(top / 2), 11, "middle")}</g>`,
  ].join("");
  element("weight").setAttribute(
    "aria-label",
    `The optimal weight is ${weights[0].toFixed(2)} at z = 0, ` +
      `and peaks at ${peak.toFixed(2)} where z is ${z[weights.indexOf(peak)]}.`,
  );
}

function update() {
  const { features, useful, d, samples } = readSliders();
  const risks = explorerGrid.risks[[features, useful, d, samples]];
  element("risk-optimal").textContent = percent(risks.optimal);
  element("risk-unit").textContent = percent(risks.unit);
  drawWeight(explorerGrid.weights[[useful, d, samples]]);
  element("study-file").textContent = [
    `features: ${features}`,
    `samples: ${samples}`,
    "effects:",
    `  useful: ${useful}`,
    "  kind: point",
    `  d: ${d}`,
  ].join("\n");
  element("copied").textContent = "";
}

async function copyStudyFile() {
  const file = element("study-file");
  try {
    await navigator.clipboard.writeText(`${file.textContent}\n`);
    element("copied").textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(file);
    element("copied").textContent = "The browser refused. Copy the selected text yourself.";
  }
}

for (const [name, stops] of Object.entries(explorerGrid.stops)) {
  Object.assign(element(name), { max: stops.length - 1, value: stops.indexOf(START[name]) });
  element(name).addEventListener("input", update);
}
element("copy").addEventListener("click", copyStudyFile);
// After Back, the browser puts the sliders where they were, and sends no input event.
addEventListener("pageshow", update);
update();
