// Adds charts, a filter and copy buttons to a page that reads well without them.
// src/report/html/charts.c describes the data. Text enters the page only as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("charts").textContent);
const cards = [...document.querySelectorAll(".model")];
const DAY = 86400000;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const tick = (text) => element("span", { className: "tick" }, text);
const number = (value) => value.toLocaleString("en");
const isoDate = (date) => date.toISOString().slice(0, 10);

function dateFormat(options) {
  return new Intl.DateTimeFormat("en", { timeZone: "UTC", ...options }).format;
}
const monthName = dateFormat({ month: "short" });
const weekdayName = dateFormat({ weekday: "short" });
const shortDate = dateFormat({ month: "short", day: "numeric" });

// ---- Charts. A point is a cell or a bar: {label, mark, reason, rows, node}.

function unpack(runs, labelAt) {
  const points = [];
  for (let i = 0; i < runs.length; i += 3) {
    const [length, mark, reason] = runs.slice(i, i + 3);
    for (let n = 0; n < length; n++) {
      const label = labelAt(points.length);
      points.push({ label, mark: data.marks[mark], reason: data.reasons[reason] });
    }
  }
  return points;
}

function classesOf(mark) {
  return mark.name.replace(" ", "-") + (mark.gap ? " gap" : "");
}

function cell(mark) {
  const sign = mark.name === "done" ? "" : mark.sign;
  return element("i", { className: `cell ${classesOf(mark)}` }, sign);
}

function figure(kind, caption, ...parts) {
  const heading = element("figcaption", { className: "meta" }, caption);
  return element("figure", { className: kind }, heading, ...parts);
}

// A chart is one stop for the Tab key. Left and right move by `across` points, up and down by `down`.
function makeReadable(chart, name, points, { across, down }, show) {
  const places = new Map(points.map((point, place) => [point.node, place]));
  let chosen = points.length - 1;
  const choose = (place) => {
    if (points[place]) show(points[(chosen = place)]);
  };
  const follow = (event) => choose(places.get(document.elementFromPoint(event.x, event.y)));
  chart.tabIndex = 0;
  chart.setAttribute("role", "application");
  chart.setAttribute("aria-label", `${name}. The arrow keys move through it.`);
  chart.addEventListener("pointermove", follow);
  chart.addEventListener("pointerdown", follow);
  chart.addEventListener("focus", () => choose(chosen));
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -across, ArrowRight: across, ArrowUp: -down, ArrowDown: down };
    if (step[event.key]) {
      event.preventDefault();
      choose(chosen + step[event.key]);
    }
  });
}

function drawDays([first, runs], show) {
  const dateAt = (place) => new Date(Date.parse(first) + place * DAY);
  const points = unpack(runs, (place) => isoDate(dateAt(place)));
  const weeks = Array.from({ length: Math.ceil(points.length / 7) }, (_, week) => 7 * week);
  const grid = element("div", { className: "grid" }, tick(""));
  for (const start of weeks) {
    const end = dateAt(Math.min(start + 6, points.length - 1));
    const startsMonth = end.getUTCMonth() !== dateAt(start - 1).getUTCMonth();
    grid.append(tick(startsMonth ? monthName(end) : ""));
  }
  for (let weekday = 0; weekday < 7; weekday++) {
    grid.append(tick(weekday % 2 ? "" : weekdayName(dateAt(weekday))));
    for (const start of weeks) {
      const point = points[start + weekday];
      grid.append(point ? (point.node = cell(point.mark)) : tick(""));
    }
  }
  makeReadable(grid, "Days", points, { across: 7, down: 1 }, show);
  return figure("days", "Days", grid);
}

function drawHours(days, show) {
  const twoDigits = (hour) => String(hour).padStart(2, "0");
  const grid = element("div", { className: "grid" }, tick(""));
  for (let hour = 0; hour < 24; hour++) grid.append(tick(hour % 3 ? "" : twoDigits(hour)));
  const points = days.flatMap(([date, runs]) => {
    const hours = unpack(runs, (hour) => `${date}T${twoDigits(hour)}`);
    grid.append(tick(shortDate(new Date(date))));
    grid.append(...hours.map((point) => (point.node = cell(point.mark))));
    return hours;
  });
  makeReadable(grid, "Hours", points, { across: 1, down: 24 }, show);
  const caption = days.length > 7 ? "Hours of the last week, and of earlier days with gaps" : "Hours";
  return figure("hours", caption, grid);
}

function drawRows(points, show) {
  const counts = points.map((point) => point.rows).filter((rows) => rows !== null);
  if (counts.length === 0) return figure("rows", "No row counts were recorded for single batches.");
  const most = Math.max(...counts);
  for (const point of points) {
    point.node = element("i", { className: `bar ${classesOf(point.mark)}` });
    if (point.rows > 0) {
      point.node.style.setProperty("--height", `max(1px, ${(100 * point.rows) / most}%)`);
    }
  }
  const bars = element("div", { className: "bars" }, ...points.map((point) => point.node));
  const ends = element("div", { className: "ends" }, tick(points[0].label));
  if (points.length > 1) ends.append(tick(points.at(-1).label));
  ends.style.maxWidth = `${Math.max(48 * points.length, 200)}px`;
  makeReadable(bars, "Rows per batch", points, { across: 1, down: 0 }, show);
  return figure("rows", `Rows per batch, up to ${number(most)}`, bars, ends);
}

function unpackBatches([axis, runs, rows]) {
  const points = unpack(runs, (place) => data.axes[axis][place]);
  return points.map((point, place) => ({ ...point, rows: rows[place] }));
}

function describe(point, rows) {
  const state = point.mark.name + (point.mark.gap ? ", a gap" : "");
  const count = rows === undefined || rows === null ? "" : `${number(rows)} row${rows === 1 ? "" : "s"}`;
  const rest = [count, point.reason].filter(Boolean).map((part) => ` \u00b7 ${part}`);
  return [element("b", {}, `${point.label}: ${state}`), ...rest];
}

function drawCharts(card) {
  const model = data.models[card.id];
  if (!model || card.querySelector(".charts")) return;
  const batches = model.batches ? unpackBatches(model.batches) : [];
  const readout = element("p", { className: "readout meta" }, "Hover or tap for details.");
  readout.setAttribute("aria-live", "polite");
  const show = (point) => {
    card.querySelector(".chosen")?.classList.remove("chosen");
    point.node.classList.add("chosen");
    const batch = batches.find(({ label }) => label === point.label);
    readout.replaceChildren(...describe(point, batch?.rows));
  };
  const charts = element("div", { className: "charts" }, drawDays(model.days, show));
  if (model.hours) charts.append(drawHours(model.hours, show));
  if (model.batches) charts.append(drawRows(batches, show));
  card.append(charts, readout);
}

// ---- Commands

async function copy(text, button) {
  getSelection().selectAllChildren(text);
  let copied = true;
  try {
    await navigator.clipboard.writeText(text.textContent);
  } catch {
    copied = document.execCommand("copy"); // A page served over plain HTTP has no clipboard API.
  }
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

// Browsers break a line after any hyphen, which would cut flags and dates in two.
function keepWordsWhole(text) {
  const pieces = text.textContent.split(/( )/);
  text.replaceChildren(...pieces.map((piece) => (piece === " " ? piece : element("span", {}, piece))));
}

function addCopyButton(command) {
  keepWordsWhole(command.querySelector("pre"));
  const button = element("button", { type: "button" }, "Copy");
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", () => copy(command.querySelector("pre"), button));
  command.append(button);
}

// ---- The filter and the legend

function searchableText(card) {
  const parts = card.querySelectorAll("h2, .heading .meta, .kind, .tag");
  return [...parts].map((part) => part.textContent).join(" ").toLowerCase();
}

function makeFilter() {
  const texts = cards.map(searchableText);
  const search = element("input", { type: "search", placeholder: "Model, tag or state" });
  const onlyGaps = element("input", { type: "checkbox" });
  const count = element("output", { className: "meta" });
  const nothing = element("p", { className: "lead", hidden: true }, "No model matches.");
  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    cards.forEach((card, place) => {
      const matches = words.every((word) => texts[place].includes(word));
      card.hidden = !matches || (onlyGaps.checked && !card.classList.contains("troubled"));
    });
    const shown = cards.filter((card) => !card.hidden).length;
    count.value = `${number(shown)} of ${number(cards.length)}`;
    nothing.hidden = shown > 0;
  };
  search.setAttribute("aria-label", "Filter by model, tag or state");
  search.addEventListener("input", apply);
  onlyGaps.addEventListener("input", apply);
  // A link in the summary must reach its model, even one that is filtered out.
  document.querySelector(".headlines")?.addEventListener("click", () => {
    search.value = "";
    apply();
  });
  document.querySelector("main").append(nothing);
  apply();
  const label = element("label", {}, onlyGaps, " With gaps");
  return element("div", { className: "filter" }, search, label, count);
}

function marksInUse() {
  const places = new Set();
  for (const model of Object.values(data.models).filter(Boolean)) {
    for (const [, runs] of [model.days, model.batches ?? [0, []], ...(model.hours ?? [])]) {
      for (let i = 1; i < runs.length; i += 3) places.add(runs[i]);
    }
  }
  return data.marks.filter((mark, place) => place > 0 && places.has(place));
}

function makeLegend() {
  const marks = marksInUse().reverse();
  const group = (title, gap) => {
    const entries = marks.filter((mark) => mark.gap === gap);
    const items = entries.map((mark) => element("li", {}, cell(mark), mark.name));
    const heading = element("li", {}, element("b", {}, title));
    return element("ul", { hidden: items.length === 0 }, heading, ...items);
  };
  return element("div", { className: "legend meta" }, group("Gaps", true), group("Fine", false));
}

const tools = document.getElementById("tools");
tools.append(makeFilter());
tools.after(makeLegend());
document.querySelectorAll(".command").forEach(addCopyButton);

// Charts are drawn as their cards come near the screen.
const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => drawCharts(target)),
  { rootMargin: "600px" },
);
cards.forEach((card) => watcher.observe(card));
addEventListener("beforeprint", () => cards.filter((card) => !card.hidden).forEach(drawCharts));
