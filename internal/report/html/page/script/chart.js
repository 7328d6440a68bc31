// The timeline's picture: where each bar goes, and how it is painted. timeline.go makes the bars.

import { isRed, lanes, run } from "./data.js";

const AXIS_HEIGHT = 22;
const LABEL_HEIGHT = 24;
const LANE_GAP = 8;
const MAX_HEIGHT = 8000; // Browsers refuse a canvas much taller than twice this.
const MIN_TICK_GAP = 80;
const TICKS_MS = [1, 5, 20, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 216e5];
const DAY_MS = 864e5;

// From the bottom up, so that one failure shows among thousands of passes.
const LAYERS = ["skipped", "passed", "rerun", "flaky", "failed"];
const layerOfStatus = run.statuses.map((status) => {
  const shared = { xfailed: "skipped", notrun: "flaky" }[status];
  return LAYERS.indexOf(isRed(status) ? "failed" : (shared ?? status));
});

/** Returns the name of a bar's colour in the style sheet. */
export const toneOf = (status) => LAYERS[layerOf(status)];
const layerOf = (status) => layerOfStatus[status] ?? LAYERS.indexOf("rerun");

export function endOfRun() {
  let end = 1;
  for (const lane of lanes) {
    for (const [, , start, length] of lane.bars) end = Math.max(end, start + length);
  }
  return end;
}

/** Lays the lanes out on a canvas, for the time between from and to. Tests that isLit rejects are faint. */
export function chart(canvas, { from, to, isLit }) {
  const pen = canvas.getContext("2d");
  const rows = lanes.reduce((n, lane) => n + lane.rows, 0);
  const rowHeight = Math.min(24, Math.max(4, Math.floor(400 / rows)), MAX_HEIGHT / rows);
  let height = AXIS_HEIGHT;
  const tops = lanes.map((lane) => {
    const top = height + LABEL_HEIGHT;
    height = top + lane.rows * rowHeight + LANE_GAP;
    return top;
  });
  canvas.style.height = `${height}px`;
  let width = 1;
  const xOf = (ms) => ((ms - from) / (to - from)) * width;

  // A canvas knows nothing of themes, so the browser is asked what a colour comes to.
  function colorOf(name) {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  }

  function paintAxis() {
    const least = ((to - from) * MIN_TICK_GAP) / width;
    const step = TICKS_MS.find((ms) => ms >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
    const [line, dim] = [colorOf("line"), colorOf("dim")];
    for (let ms = Math.ceil(from / step) * step; ms < to; ms += step) {
      const label = step >= 6e4 ? `${ms / 6e4} min` : `${ms / 1e3}s`;
      pen.fillStyle = line;
      pen.fillRect(Math.round(xOf(ms)), 2, 1, AXIS_HEIGHT - 4);
      lanes.forEach((lane, i) => {
        pen.fillRect(Math.round(xOf(ms)), tops[i], 1, lane.rows * rowHeight);
      });
      pen.fillStyle = dim;
      if (xOf(ms) + 5 + pen.measureText(label).width < width) pen.fillText(label, xOf(ms) + 5, AXIS_HEIGHT / 2);
    }
  }

  // Returns the boxes of each layer: first the faint layers, and then the lit ones.
  function boxesByLayer() {
    const layers = [...LAYERS, ...LAYERS].map(() => []);
    lanes.forEach((lane, i) => {
      const paintedTo = layers.map(() => []);
      for (const [test, row, start, length, status] of lane.bars) {
        if (start > to || start + length < from) continue;
        const layer = layerOf(status) + (isLit(test) ? LAYERS.length : 0);
        const x = Math.max(xOf(start), 0);
        const wide = Math.max(xOf(start + length) - x - 1, layerOf(status) > LAYERS.indexOf("passed") ? 3 : 1);
        if (x + wide < paintedTo[layer][row] + 1) continue; // Thousands of bars may fall on one pixel.
        paintedTo[layer][row] = x + wide;
        layers[layer].push([x, tops[i] + row * rowHeight, wide, rowHeight > 6 ? rowHeight - 2 : rowHeight]);
      }
    });
    return layers;
  }

  function paint() {
    const scale = Math.min(devicePixelRatio, 2);
    width = canvas.clientWidth;
    canvas.width = width * scale;
    canvas.height = height * scale;
    pen.scale(scale, scale);
    pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    paintAxis();
    pen.fillStyle = colorOf("text");
    lanes.forEach((lane, i) => {
      pen.fillText(lane.name, 0, tops[i] - LABEL_HEIGHT / 2, width);
    });
    boxesByLayer().forEach((boxes, layer) => {
      pen.fillStyle = colorOf(`bar-${LAYERS[layer % LAYERS.length]}`);
      pen.globalAlpha = layer < LAYERS.length ? 0.15 : 1;
      for (const box of boxes) pen.fillRect(...box);
    });
  }

  /** Returns the lane at a point, and the topmost bar there. */
  function at(x, y) {
    const i = tops.findLastIndex((top) => y >= top - LABEL_HEIGHT);
    const row = Math.floor((y - tops[i]) / rowHeight);
    const covers = ([, barRow, start, length]) =>
      barRow === row && xOf(start) <= x && x <= Math.max(xOf(start + length), xOf(start) + 3);
    const bars = lanes[i]?.bars.filter(covers) ?? [];
    return { lane: row < 0 && lanes[i], bar: bars.sort((a, b) => layerOf(b[4]) - layerOf(a[4]))[0] };
  }

  /** Returns the bars that are in the picture and lit, lane by lane and in order of time, each with its place. */
  function reachable() {
    return lanes.flatMap((lane, i) =>
      lane.bars
        .filter(([test, , start, length]) => isLit(test) && start <= to && start + length >= from)
        .map((bar) => ({ bar, top: tops[i] + bar[1] * rowHeight })),
    );
  }

  function boxOf({ bar: [, , start, length], top }) {
    const left = Math.max(xOf(start), 0);
    return { left, top, width: Math.max(Math.min(xOf(start + length), width) - left, 3), height: rowHeight };
  }

  return { paint, at, reachable, boxOf, timeAt: (x) => from + (Math.min(Math.max(x, 0), width) / width) * (to - from) };
}
