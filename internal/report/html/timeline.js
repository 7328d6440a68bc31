"use strict";

// timeline draws lanes on the canvas in section, and returns a function that
// draws them again with only the tests that a predicate accepts in full colour.
function timeline(section, lanes, { colorOf, describe, open }) {
  const AXIS = 20, LANE_GAP = 8, MIN_LANE = 14;
  const MAX_PIXELS = 8000; // Browsers refuse a canvas much taller than twice this.
  const DRAG = 4; // A pointer that moved less was clicked.
  const canvas = section.querySelector("canvas"), pen = canvas.getContext("2d");
  const tip = document.getElementById("tip");

  const rows = lanes.reduce((n, lane) => n + lane.rows, 0);
  const rowHeight = Math.min(14, Math.max(3, Math.floor(120 / rows)), MAX_PIXELS / rows);
  let height = AXIS, end = 1;
  for (const lane of lanes) {
    lane.top = height;
    lane.height = Math.max(lane.rows * rowHeight, MIN_LANE);
    height += lane.height + LANE_GAP;
    for (const [, , start, length] of lane.bars) end = Math.max(end, start + length);
  }
  let from = 0, to = end, width, left, dragFrom = null, lit = () => true;
  const xOf = (ms) => left + ((ms - from) / (to - from)) * (width - left);
  const timeOf = (x) => from + ((Math.max(x, left) - left) / (width - left)) * (to - from);

  function draw() {
    width = canvas.clientWidth;
    left = Math.min(190, width / 4);
    const scale = Math.min(devicePixelRatio, 2), style = getComputedStyle(section);
    canvas.width = width * scale;
    canvas.height = height * scale;
    pen.scale(scale, scale);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    for (const lane of lanes) {
      pen.fillStyle = style.getPropertyValue("--well");
      pen.fillRect(left, lane.top, width - left, lane.height);
      pen.fillStyle = style.getPropertyValue("--text");
      let name = lane.name;
      while (name.length > 1 && pen.measureText(name).width > left - 10) name = name.slice(0, -2) + "…";
      pen.fillText(name, 0, lane.top + lane.height / 2);
    }
    drawAxis(style);
    drawBars();
  }

  function drawAxis(style) {
    const steps = [1, 5, 20, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 216e5];
    const least = ((to - from) * 80) / (width - left);
    const step = steps.find((s) => s >= least) ?? Math.ceil(least / 864e5) * 864e5;
    for (let ms = Math.ceil(from / step) * step; ms < to; ms += step) {
      pen.fillStyle = style.getPropertyValue("--line");
      pen.fillRect(Math.round(xOf(ms)), 4, 1, height - LANE_GAP - 4);
      pen.fillStyle = style.getPropertyValue("--dim");
      pen.fillText(step >= 6e4 ? `${ms / 6e4} min` : `${ms / 1e3} s`, xOf(ms) + 4, 10);
    }
  }

  // Worst last, so that one failure shows among thousands of passes.
  function drawBars() {
    const layers = new Map();
    for (const lane of lanes) {
      const tall = lane.height / lane.rows, drawnTo = new Map();
      for (const [test, row, start, length, status] of lane.bars) {
        if (start > to || start + length < from) continue;
        const { color, rank } = colorOf(status), bright = lit(test);
        const key = bright ? rank : rank - 100, x = Math.max(xOf(start), left);
        const wide = Math.max(xOf(start + length) - x - 1, rank > 0 ? 3 : 1);
        // Thousands of bars may fall on one pixel.
        const track = key * 1000 + row;
        if (x + wide < drawnTo.get(track) + 1) continue;
        drawnTo.set(track, x + wide);
        if (!layers.has(key)) layers.set(key, { color, alpha: !bright ? 0.12 : rank > 0 ? 1 : 0.55, boxes: [] });
        layers.get(key).boxes.push([x, lane.top + row * tall, wide, tall > 3 ? tall - 1 : tall]);
      }
    }
    for (const [, { color, alpha, boxes }] of [...layers].sort(([a], [b]) => a - b)) {
      pen.fillStyle = color;
      pen.globalAlpha = alpha;
      for (const box of boxes) pen.fillRect(...box);
    }
    pen.globalAlpha = 1;
  }

  const laneAt = (y) => lanes.find((lane) => y >= lane.top && y < lane.top + lane.height);

  function barAt({ offsetX: x, offsetY: y }) {
    const lane = laneAt(y);
    if (!lane || x < left) return undefined;
    const row = Math.floor(((y - lane.top) / lane.height) * lane.rows);
    const near = lane.bars.filter(([, r, start, length]) => r === row && xOf(start) - 1 <= x && x <= Math.max(xOf(start + length), xOf(start) + 3));
    return near.sort((a, b) => colorOf(b[4]).rank - colorOf(a[4]).rank)[0];
  }

  canvas.onpointerdown = (e) => {
    dragFrom = e.offsetX;
    canvas.setPointerCapture(e.pointerId);
  };
  canvas.onpointermove = (e) => {
    if (dragFrom !== null) {
      draw();
      pen.fillStyle = "#6ea4ff44";
      pen.fillRect(dragFrom, 0, e.offsetX - dragFrom, height);
    }
    const bar = barAt(e);
    tip.textContent = bar ? describe(bar[0], bar[3], bar[4]) : (e.offsetX < left && laneAt(e.offsetY)?.uuid) || "";
    tip.hidden = !tip.textContent;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(e.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${e.clientY + 16}px`;
  };
  canvas.onpointerup = (e) => {
    const start = dragFrom ?? e.offsetX;
    dragFrom = null;
    if (Math.abs(e.offsetX - start) >= DRAG) {
      [from, to] = [timeOf(Math.min(start, e.offsetX)), timeOf(Math.max(start, e.offsetX))];
      to = Math.max(to, from + 1);
    } else if (barAt(e)) {
      open(barAt(e)[0]);
    }
    draw();
  };
  canvas.onpointerleave = canvas.onpointercancel = () => {
    tip.hidden = true;
    dragFrom = null;
  };
  canvas.ondblclick = () => {
    [from, to] = [0, end];
    draw();
  };
  section.hidden = false;
  addEventListener("resize", draw);
  return (predicate) => {
    lit = predicate;
    draw();
  };
}
