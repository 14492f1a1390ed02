// Shrinks a formula or a table that is wider than the page, so that a phone shows all of it.
"use strict";

const SMALLEST = 0.6; // Of the usual size. Below this it could not be read, and scrolls instead.

function fitAll() {
  for (const box of document.querySelectorAll("div.math, .table-wrapper, .output.text_html")) {
    box.style.fontSize = "";
    for (let size = 0.96; size >= SMALLEST && box.scrollWidth > box.clientWidth; size -= 0.04) {
      box.style.fontSize = `${size}em`;
    }
  }
  document.documentElement.dataset.fitted = "yes";
}

// Where the reader was, if they have come back to this page.
const place = history.state?.top;

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  fitAll();
  // Setting the mathematics has moved everything below it.
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (place === undefined) target?.scrollIntoView({ behavior: "instant" });
  else scrollTo({ top: place, behavior: "instant" });
  addEventListener("scrollend", () => history.replaceState({ top: scrollY }, ""));
});
addEventListener("resize", fitAll);
