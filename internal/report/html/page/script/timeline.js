// The timeline's view: its legend, and what the pointer does on its picture.

import { address, hereWith } from "./address.js";
import { chart, endOfRun, toneOf } from "./chart.js";
import { lanes, run, testIndex, tests } from "./data.js";
import { el, link, withAttributes } from "./dom.js";
import { parseQuery } from "./query.js";
import { go } from "./router.js";
import { findTests } from "./search.js";
import { testAddress } from "./test-list.js";
import { count, seconds } from "./text.js";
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
  if (test.n)
    lines.push(`One of ${test.n} attempts. The test's time, ${seconds(test.d)}, is that of its main attempt.`);
  return lines.join("\n");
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
    tip.textContent = bar ? describeBar(bar) : (lane?.uuid ?? "");
    tip.hidden = !tip.textContent;
    tip.style.left = "0"; // so that it is measured unwrapped
    tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${clientY + 16}px`;
    band.hidden = dragFrom === undefined;
    band.style.left = `${Math.min(dragFrom, offsetX)}px`;
    band.style.width = `${Math.abs(offsetX - dragFrom)}px`;
  };
  canvas.onpointerup = ({ offsetX, offsetY }) => {
    if (dragFrom === undefined) return;
    const { bar } = picture.at(offsetX, offsetY);
    const [from, to] = [dragFrom, offsetX].map(picture.timeAt).sort((a, b) => a - b);
    if (Math.abs(offsetX - dragFrom) >= MIN_DRAG) go(hereWith({ from: Math.floor(from), to: Math.floor(to) + 1 }));
    else if (bar) go(testAddress(bar[0]));
    dragFrom = undefined;
  };
  canvas.onpointerleave = canvas.onpointercancel = () => {
    tip.hidden = band.hidden = true;
    dragFrom = undefined;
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
  const canvas = withAttributes(el("canvas"), { role: "img", "aria-label": "Tests on each GPU over time" });
  const [tip, band] = ["div.tip", "div.band"].map((name) => Object.assign(el(name), { hidden: true }));
  const picture = chart(canvas, {
    ...(zoomed ? { from, to } : { from: 0, to: endOfRun() }),
    isLit: (i) => !lit || lit.has(i),
  });
  followPointer(canvas, picture, tip, band);
  new ResizeObserver(() => canvas.isConnected && picture.paint()).observe(canvas);
  onThemeChange(picture.paint);

  const batches = lanes.some((lane) => lane.batches);
  return [
    details(
      "Click a bar to open its test, or drag to zoom",
      lit && `Showing ${parameters.test ?? count(lit.size, "matching test")}`,
      (lit || zoomed) && link(address("timeline"), "Show the whole run"),
    ),
    el("div.card.timeline", legend(), el("div.picture", canvas, band), tip),
    el(
      "p.aside",
      "Each bar is one attempt. A test that ran several times has a bar for each, and its row has the time of its main attempt.",
      batches &&
        " Tests that shared a process are drawn end to end from its start, so its start-up shows as a gap after them.",
    ),
  ];
}
