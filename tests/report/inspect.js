// Looks at the reports in the frames of the page that scripts/browser.sh makes. Puts what is wrong into its title.
const problems = [];
const visible = (element) => element.checkVisibility();

function contrast(a, b) {
  const light = (colour) => {
    const [r, g, bl] = colour.match(/[\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * bl + 0.05;
  };
  return Math.max(light(a) / light(b), light(b) / light(a));
}

function inspectLooks(page, view, fault) {
  if (page.documentElement.scrollWidth > view.innerWidth) fault("it scrolls sideways");
  const paper = view.getComputedStyle(page.querySelector(".card")).backgroundColor;
  if ((contrast(paper, "rgb(0, 0, 0)") < 2) !== location.hash.includes("dark")) fault("it ignores the colour scheme");
  for (const text of page.querySelectorAll("h2, p, th, td, button, code, .line > span, svg text")) {
    const style = view.getComputedStyle(text);
    if (contrast(text.closest("svg") ? style.fill : style.color, paper) < 4.5) fault(`${text.textContent} is faint`);
  }
  for (const chart of [...page.querySelectorAll("svg")].filter(visible)) {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("text")].map((t) => [t.textContent, t.getBoundingClientRect()]);
    labels.forEach(([name, a], i) => {
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.bottom > frame.bottom + 1) fault(`${name} is cut off`);
      for (const [other, b] of labels.slice(i + 1)) {
        if (a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1) fault(`${name} covers ${other}`);
      }
    });
    if (!chart.querySelector("g > title")) fault("a chart has nothing to hover over");
  }
}

const titles = (page) => [...page.querySelectorAll("main > .cards > .card > h2")].map((h) => h.textContent);
const column = (page, n) => [...page.querySelector("th button").closest("table").tBodies[0].rows].map((r) => r.cells[n].textContent);
const sortBy = (page, name) => [...page.querySelectorAll("th button")].find((b) => b.textContent === name).click();

// What each page must do, by its name.
const expected = {
  kernel(page) {
    const line = [...page.querySelectorAll("summary.line")].find((l) => l.querySelector("mark"));
    const store = [...line.parentNode.querySelectorAll("td")].find((cell) => cell.textContent.startsWith("STG"));
    const hidden = !visible(store);
    line.click();
    return titles(page).join().startsWith("Findings, largest gain first,Source,Memory hierarchy,Roofline") && hidden && visible(store) &&
           line.querySelector("code").textContent.startsWith("\tout[x * n + y] = value;  // <img src=x> & </code>") &&
           parseFloat(line.querySelector(".share").textContent) > 90;
  },
  pair(page, view) {
    const [before, after] = [...page.querySelectorAll("svg[aria-label=Roofline]")].map((chart) => chart.getBoundingClientRect());
    return view.innerWidth > 800 ? before.top === after.top && before.right < after.left : before.bottom < after.top;
  },
  odd: (page) => page.querySelector("h1").textContent.startsWith("</title><img src=x>"),
  loop: (page) => titles(page)[2] === "Ports" && page.querySelector(".code").textContent.includes("vfmadd213ps"),
  program(page) {
    sortBy(page, "duration");  // 2 ms, 300 us and 40 us sort otherwise as numbers or as text
    return titles(page).includes("Timeline, close up") && column(page, 0).map((name) => name[0]).join("") === "bc<";
  },
  library(page) {
    sortBy(page, "registers");
    const most = column(page, 1).map(Number);
    sortBy(page, "registers");
    return most[0] > most.at(-1) && most.every((n, i) => i === 0 || n <= most[i - 1]) && column(page, 1).join() === most.reverse().join();
  },
  ranking(page) {
    const leader = column(page, 1)[0];
    sortBy(page, "time");
    return leader === "tiled transpose" && column(page, 1)[0] === "transpose";
  },
  accuracy: (page) => page.querySelectorAll("svg .mark").length > 100,
};

onload = () => {
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument;
    const fault = (text) => problems.push(`${frame.name} at ${frame.width}: ${text}`);
    if (page.querySelector("img, link, [src], [href]")) fault("it needs another file");
    if (!expected[frame.name](page, frame.contentWindow)) fault("it does not do its job");
    for (const folded of page.querySelectorAll("details")) folded.open = true;
    inspectLooks(page, frame.contentWindow, fault);
  }
  document.title = `${frames.length} frames, problems: [${problems.slice(0, 20).join("; ")}]`;
};
