// Appended to a report by scripts/browser.sh. Puts what is wrong with the rendered page into its title.
const problems = [];
const visible = (element) => element.getClientRects().length > 0;

function inspect() {
  if (document.documentElement.scrollWidth > innerWidth) problems.push("the page scrolls sideways");
  for (const chart of [...document.querySelectorAll("svg")].filter(visible)) {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("text")].map((t) => [t.textContent, t.getBoundingClientRect()]);
    labels.forEach(([name, a], i) => {
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.bottom > frame.bottom + 1) problems.push(`${name} is cut off`);
      for (const [other, b] of labels.slice(i + 1)) {
        if (a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1) problems.push(`${name} covers ${other}`);
      }
    });
    if (!chart.querySelector("g > title")) problems.push("a chart has nothing to hover over");
  }
}

inspect();
const toggle = document.querySelector("label[for=after]");
if (toggle) {
  const shown = () => [...document.querySelectorAll("section")].filter(visible).map((s) => s.className).join();
  const first = shown();
  toggle.click();
  if (first !== "before" || shown() !== "after") problems.push("the toggle does not switch");
  inspect();
}
document.title = `${document.querySelectorAll("svg").length} charts, problems: [${problems.join("; ")}]`;
