// An allocation as a bar, and where an access fell. overrun.go works out the lengths.

import { el, withAttributes } from "./dom.js";

function spanning(node, [left, width]) {
  Object.assign(node.style, { left: `${left}%`, width: `${width}%` });
  return node;
}

function overrunBar({ caption, size, allocation, access, far }) {
  const bar = el(
    "div.overrun",
    far && spanning(el("div.far"), far),
    spanning(el("div.allocation", size), allocation),
    spanning(el("div.access"), access),
  );
  return withAttributes(bar, { role: "img", "aria-label": caption });
}

export const overrunFigure = (overrun) => el("figure", overrunBar(overrun), el("figcaption", overrun.caption));

export const overrunThumbnail = (overrun) => el("figure.wide", overrunBar(overrun), el("figcaption", overrun.where));
