// The timeline's view: its legend, and what the pointer and the keys do on its picture.

import { address, hereWith } from "./address.js";
import { chart, endOfRun, toneOf } from "./chart.js";
import { lanes, run, testIndex, tests } from "./data.js";
import { el, link, withAttributes } from "./dom.js";
import { parseQuery } from "./query.js";
import { go, isPlainClick } from "./router.js";
import { findTests } from "./search.js";
import { testAddress } from "./test-list.js";
import { count, seconds, timesRun } from "./text.js";
import { onThemeChange } from "./theme.js";
import { details, empty } from "./widgets.js";

const MIN_DRAG = 4; // A pointer that moved fewer pixels was clicked.

const statusName = (status) => run.statuses[status] ?? "extra attempt, to confirm or explain a result";

// Only the colours in use, each with all the statuses that have it.
function legend() {
  const used = new Set();
  for (const lane of lanes) {
    for (const bar of lane.bars) used.add(bar[4]);
  }
  const names = new Map();
  for (const status of [...run.statuses.keys(), -1].filter((each) => used.has(each))) {
    names.set(toneOf(status), [...(names.get(toneOf(status)) ?? []), statusName(status)]);
  }
  return el(
    "ul.legend",
    [...names].map(([tone, statuses]) => el(`li.${tone}`, statuses.join(", "))),
  );
}

function describeBar([index, , , ms, status]) {
  const test = tests[index];
  const lines = [test.id, `${statusName(status)}, ${seconds(ms / 1000)}`];
  if (timesRun(test)) lines.push(`The test took ${seconds(test.d)} in ${timesRun(test)}.`);
  return lines.join("\n");
}

/** Shows text near a point of the window, or hides the tip if there is none. */
function showTip(tip, text, x, y) {
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = "0"; // so that it is measured unwrapped
  tip.style.left = `${Math.max(0, Math.min(x, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${y}px`;
}

function followPointer(canvas, picture, tip, band) {
  let dragFrom;
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    dragFrom = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = ({ offsetX, offsetY, clientX, clientY }) => {
    const { lane, bar } = picture.at(offsetX, offsetY);
    canvas.style.cursor = bar ? "pointer" : "";
    showTip(tip, bar ? describeBar(bar) : (lane?.uuid ?? ""), clientX + 12, clientY + 16);
    band.hidden = dragFrom === undefined;
    band.style.left = `${Math.min(dragFrom, offsetX)}px`;
    band.style.width = `${Math.abs(offsetX - dragFrom)}px`;
  };
  canvas.onpointerup = ({ offsetX }) => {
    if (dragFrom === undefined) return;
    const [from, to] = [dragFrom, offsetX].map(picture.timeAt).sort((a, b) => a - b);
    if (Math.abs(offsetX - dragFrom) >= MIN_DRAG) go(hereWith({ from: Math.floor(from), to: Math.floor(to) + 1 }));
    dragFrom = undefined;
  };
  // A tap's click comes after its pointerup. Were the test open by then, the click would land in its view.
  canvas.onclick = ({ offsetX, offsetY }) => {
    const { bar } = picture.at(offsetX, offsetY);
    if (bar && canvas.isConnected) go(testAddress(bar[0]));
  };
  canvas.onpointerleave = canvas.onpointercancel = () => {
    tip.hidden = band.hidden = true;
    dragFrom = undefined;
  };
}

// The bar that the keyboard is at. It is kept for the reader who comes back from that bar's test.
let chosenBar;

function followKeys(canvas, picture, tip, ring) {
  let stops;
  function choose(position) {
    stops ??= picture.reachable();
    const now = stops.findIndex(({ bar }) => bar === chosenBar);
    const stop = stops[Math.min(Math.max(position(now, stops.length), 0), stops.length - 1)];
    chosenBar = stop?.bar;
    if (!stop) return;
    const box = picture.boxOf(stop);
    for (const [side, pixels] of Object.entries(box)) ring.style[side] = `${pixels}px`;
    ring.hidden = false;
    ring.scrollIntoView({ block: "nearest" });
    const { left, bottom } = ring.getBoundingClientRect();
    showTip(tip, describeBar(chosenBar), left, bottom + 8);
  }
  const moves = { ArrowRight: (now) => now + 1, ArrowLeft: (now) => now - 1, Home: () => 0, End: (_, all) => all };
  canvas.onmousedown = (event) => event.preventDefault(); // so that only the keyboard gives it the focus
  canvas.onfocus = () => {
    picture.paint(); // After Back, the focus comes before the picture knows its width.
    choose((now) => now);
  };
  canvas.onblur = () => {
    ring.hidden = tip.hidden = true;
  };
  canvas.onkeydown = (event) => {
    if (!isPlainClick(event)) return;
    if (moves[event.key]) choose(moves[event.key]);
    else if (event.key === "Enter" && !ring.hidden) go(testAddress(chosenBar[0]));
    else return;
    event.preventDefault();
  };
}

function litTests({ test, q }) {
  if (test) return new Set([testIndex(test)]);
  return parseQuery(q) && new Set(findTests(q));
}

export function timelineView(parameters) {
  if (lanes.length === 0) return empty("No test was started.");
  const lit = litTests(parameters);
  const [from, to] = [Number(parameters.from ?? 0), Number(parameters.to)];
  const zoomed = from >= 0 && from < to && to <= Number.MAX_SAFE_INTEGER;
  const canvas = withAttributes(el("canvas"), {
    role: "application",
    tabindex: "0",
    "aria-label": "Tests on each GPU over time. The left and right arrows choose one, and Enter opens it.",
  });
  const [tip, band, ring] = ["tip", "band", "ring"].map((name) => Object.assign(el(`div.${name}`), { hidden: true }));
  tip.role = "status";
  const picture = chart(canvas, {
    ...(zoomed ? { from, to } : { from: 0, to: endOfRun() }),
    isLit: (i) => !lit || lit.has(i),
  });
  followPointer(canvas, picture, tip, band);
  followKeys(canvas, picture, tip, ring);
  new ResizeObserver(() => canvas.isConnected && picture.paint()).observe(canvas);
  onThemeChange(picture.paint);

  const batches = lanes.some((lane) => lane.batches);
  return [
    details(
      "Click a bar, or use the arrow keys and Enter, to open its test. Drag to zoom",
      lit && `Showing ${parameters.test ?? count(lit.size, "matching test")}`,
      (lit || zoomed) && link(address("timeline"), "Show the whole run"),
    ),
    el("div.card.timeline", legend(), el("div.picture", canvas, band, ring), tip),
    el(
      "p.aside",
      "Each bar is one attempt. A test that ran several times has a bar for each, and its row has their total time.",
      tests.some((test) => test.runs > 1) && " Of a repeated test, only one run or its first failing runs are drawn.",
      batches &&
        " Tests that shared a process are drawn end to end from its start, so its start-up shows as a gap after them.",
    ),
  ];
}
