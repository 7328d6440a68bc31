// The small parts that views are made of.

import { here, hereWith } from "./address.js";
import { el, link, withAttributes } from "./dom.js";
import { isSought, marked } from "./query.js";
import { capitalized, number } from "./text.js";

export const badge = (tone, text = tone) => el(`span.badge.${tone}`, text);

export const notice = ([level, text]) => el(`p.notice.${level}`, el("b", capitalized(level)), " ", marked(text));

export const empty = (...text) => el("p.empty", text);

/** A view's or a section's heading, which can be given the keyboard's focus. */
export const heading = (...children) => withAttributes(el("h2", children), { tabindex: "-1" });

export const section = (title, ...children) => el("section", heading(title), children);

export const card = (...children) => el("div.card", children);

/** A line of small facts. */
export function details(...items) {
  const shown = items.filter(Boolean);
  return (
    shown.length > 0 &&
    el(
      "p.details",
      shown.map((item) => el("span", item)),
    )
  );
}

/** The top of a view of one thing, with the way back to its list. */
export function pageHead(list, title, ...children) {
  const back = withAttributes(el("a.back", "Back"), { href: list, "aria-keyshortcuts": "Escape" });
  return el("div.head", back, heading(title), children);
}

export function fold(title, content, open) {
  return Object.assign(el("details", el("summary", title), content), { open });
}

/** What a process printed. It is unfolded if it has what was searched for. */
export function logFold(title, text, open) {
  const log = withAttributes(el("pre.log", marked(text.replace(/^\n+/, ""))), { tabindex: "0" });
  return fold(capitalized(title), log, open || isSought(text));
}

export const chosenKinds = () => here().parameters.show?.split(",") ?? [];

export const chip = (tone, href, on, text) => withAttributes(el(`a.chip.${tone}`, text), { href, "aria-current": on });

/** Links that each add a kind to the address's filter, or take it away. */
export function filters(counts, ...others) {
  const chosen = chosenKinds();
  const chips = counts.map(([kind, n]) => {
    const on = chosen.includes(kind);
    const show = on ? chosen.filter((each) => each !== kind) : [...chosen, kind];
    return chip(kind, hereWith({ show: show.join(",") }), on, `${number(n)} ${kind}`);
  });
  return el("div.filters", chips, others);
}

export const noneShown = () => empty("The filter leaves nothing. ", link(hereWith({ show: "" }), "Show all"));
