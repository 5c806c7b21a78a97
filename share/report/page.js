// Adds a picture, charts, a filter and copy buttons to a page that reads well without them.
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
  if (!model || !card.open || card.querySelector(".charts")) return;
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

// ---- The picture of all models. A run is {mark, first, length}, in days from the start of the year.

const YEAR = 365;
const SPANS = [["4 weeks", 28], ["13 weeks", 91], ["Year", YEAR]];
const MOST_NAMED = 40; // With more rows than this, only the first few have room for a name.
const FEW_NAMED = 8;
const marksBySign = new Map(data.marks.map((mark) => [mark.sign, mark]));
const dateOfDay = (day) => new Date(Date.parse(data.today) - (YEAR - 1 - day) * DAY);
const nameOf = (card) => card.querySelector("h2").textContent;

function runsOf(card) {
  let next = 0;
  return [...(data.models[card.id]?.year ?? "").matchAll(/(\d*)(\D)/g)].map(([, days, sign]) => {
    const run = { mark: marksBySign.get(sign), first: next, length: Number(days || 1) };
    next += run.length;
    return run;
  });
}

function worstFirst() {
  const troubled = data.worst.map((id) => document.getElementById(id));
  const rest = cards.filter((card) => !card.classList.contains("troubled"));
  return [...troubled, ...rest].map((card) => ({ card, runs: runsOf(card) }));
}

function place(node, first, length, days) {
  const start = Math.max(first - (YEAR - days), 0);
  node.style.left = `${(100 * start) / days}%`;
  node.style.width = `${(100 * (first + length - (YEAR - days) - start)) / days}%`;
  return node;
}

function drawRun({ mark, first, length }, days, isNamed) {
  const sign = isNamed && mark.gap && days * 100 < innerWidth * 4 * length ? mark.sign : "";
  return place(element("i", { className: classesOf(mark) }, sign), first, length, days);
}

function drawRow({ card, runs }, days, isNamed) {
  const inSight = runs.filter((run) => run.first + run.length > YEAR - days && run.mark.sign !== " ");
  const strip = element("span", { className: "strip" }, ...inSight.map((run) => drawRun(run, days, isNamed)));
  const name = element("span", { className: "name" }, isNamed ? nameOf(card) : "");
  const row = element("a", { href: `#${card.id}`, className: isNamed ? "row named" : "row" }, name, strip);
  if (!isNamed) Object.assign(row, { tabIndex: -1, ariaHidden: "true" });
  return row;
}

function drawAxis(days) {
  const isTick = (date) => (days > 28 ? date.getUTCDate() === 1 : date.getUTCDay() === 1);
  const strip = element("span", { className: "strip" });
  for (let day = YEAR - days; day < YEAR - days / 30; day++) {
    const date = dateOfDay(day);
    if (isTick(date)) strip.append(place(tick((days > 28 ? monthName : shortDate)(date)), day, 1, days));
  }
  return element("div", { className: "row axis" }, element("span", { className: "name" }), strip);
}

function describeDay({ card, runs }, day) {
  const mark = runs.find((run) => day < run.first + run.length)?.mark ?? data.marks[0];
  const state = mark.name + (mark.gap ? ", a gap" : "");
  return [element("b", {}, nameOf(card)), ` \u00b7 ${isoDate(dateOfDay(day))}: ${state}`];
}

// It starts with the shortest span that shows every gap of the year.
function makePicture() {
  const models = worstFirst();
  const gaps = models.flatMap(({ runs }) => runs.filter((run) => run.mark.gap));
  const oldest = gaps.reduce((day, run) => Math.min(day, run.first), YEAR);
  let days = SPANS.find(([, length]) => YEAR - length <= oldest)[1];
  let shown = [];
  const rows = element("div", { className: "picture" });
  const readout = element("p", { className: "readout meta" }, "Hover for a day, or click a row for its details.");
  const buttons = SPANS.map(([name, value]) => element("button", { type: "button", value }, name));
  const draw = () => {
    shown = models.filter(({ card }) => !card.hidden);
    const named = shown.length > MOST_NAMED ? FEW_NAMED : shown.length;
    rows.replaceChildren(drawAxis(days), ...shown.map((model, at) => drawRow(model, days, at < named)));
    if (named < shown.length) {
      const rest = `and ${number(shown.length - named)} more`;
      rows.children[named + 1].firstChild.append(element("span", { className: "rest" }, rest));
      rows.style.setProperty("--thin", `${shown.length > 300 ? 1 : shown.length > 100 ? 2 : 4}px`);
    }
    buttons.forEach((button) => (button.ariaPressed = String(Number(button.value) === days)));
    section.hidden = shown.length === 0;
  };
  rows.addEventListener("pointermove", (event) => {
    const row = event.target.closest("a");
    const box = row?.lastChild.getBoundingClientRect();
    if (!row || event.x < box.left) return;
    const day = Math.min(YEAR - days + Math.floor((days * (event.x - box.left)) / box.width), YEAR - 1);
    readout.replaceChildren(...describeDay(shown.find(({ card }) => row.hash === `#${card.id}`), day));
  });
  for (const button of buttons) {
    button.addEventListener("click", () => {
      days = Number(button.value);
      draw();
    });
  }
  const section = document.getElementById("picture");
  const title = element("h2", {}, "Models by day, worst first");
  section.append(element("div", { className: "heading" }, title, element("span", { className: "spans" }, ...buttons)));
  section.append(rows, readout, makeLegend(models));
  return draw;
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
  const texts = [...parts].map((part) => part.textContent);
  return [...texts, data.models[card.id]?.kinds].join(" ").toLowerCase();
}

// A word such as "incident:2" stands for the models of the second incident.
function fits(card, text, word) {
  const incident = /^incident:(\d+)$/.exec(word);
  return incident ? Boolean(data.members[incident[1] - 1]?.includes(card.id)) : text.includes(word);
}

function makeFilter(onChange) {
  const texts = cards.map(searchableText);
  const search = element("input", { type: "search", placeholder: "Model, tag or state" });
  const onlyGaps = element("input", { type: "checkbox" });
  const count = element("output", { className: "meta" });
  const nothing = element("p", { className: "lead", hidden: true }, "No model matches.");
  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    cards.forEach((card, place) => {
      const matches = words.every((word) => fits(card, texts[place], word));
      card.hidden = !matches || (onlyGaps.checked && !card.classList.contains("troubled"));
    });
    const shown = cards.filter((card) => !card.hidden).length;
    count.value = `${number(shown)} of ${number(cards.length)}`;
    nothing.hidden = shown > 0;
    onChange();
  };
  search.setAttribute("aria-label", "Filter by model, tag or state");
  search.addEventListener("input", apply);
  onlyGaps.addEventListener("input", apply);
  for (const incident of document.querySelectorAll(".incident")) {
    const link = Object.assign(incident.querySelector(".size"), { href: "#picture" });
    link.addEventListener("click", () => {
      search.value = `incident:${incident.dataset.number}`;
      apply();
    });
  }
  document.querySelector("main").append(nothing);
  apply();
  const label = element("label", {}, onlyGaps, " With gaps");
  return element("div", { className: "filter" }, search, label, count);
}

function marksInUse(models) {
  const places = new Set(models.flatMap(({ runs }) => runs.map((run) => data.marks.indexOf(run.mark))));
  for (const model of Object.values(data.models).filter(Boolean)) {
    for (const [, runs] of [model.days, model.batches ?? [0, []], ...(model.hours ?? [])]) {
      for (let i = 1; i < runs.length; i += 3) places.add(runs[i]);
    }
  }
  return data.marks.filter((mark, place) => place > 0 && places.has(place));
}

function makeLegend(models) {
  const marks = marksInUse(models).reverse();
  const group = (title, gap) => {
    const entries = marks.filter((mark) => mark.gap === gap);
    const items = entries.map((mark) => element("li", {}, cell(mark), mark.name));
    const heading = element("li", {}, element("b", {}, title));
    return element("ul", { hidden: items.length === 0 }, heading, ...items);
  };
  return element("div", { className: "legend meta" }, group("Gaps", true), group("Fine", false));
}

document.getElementById("tools").append(makeFilter(makePicture()));
document.querySelectorAll(".command").forEach(addCopyButton);
document.querySelectorAll(".incident h2").forEach(keepWordsWhole);

// A card's charts are drawn when it is first opened, as it is by a link to it.
function openLinkedCard(hash) {
  const card = cards.find(({ id }) => hash === `#${id}`);
  if (card) card.open = true;
}
cards.forEach((card) => card.addEventListener("toggle", () => drawCharts(card)));
cards.forEach(drawCharts);
addEventListener("click", (event) => openLinkedCard(event.target.closest("a")?.hash));
openLinkedCard(location.hash);
