// A finding, as a row and in full.

import { addressOf } from "./address.js";
import { bugs } from "./data.js";
import { el, link } from "./dom.js";
import { overrunFigure } from "./overrun.js";
import { isSought, marked, markedName } from "./query.js";
import { row } from "./row.js";
import { beyond, capitalized, count } from "./text.js";
import { badge, details, fold, notice } from "./widgets.js";

const LONG_FRAME = 60; // characters, past which a frame may not fit on its line

export const findingAddress = (finding) => addressOf("finding", finding.bug + 1);

export const ruleLink = (finding) =>
  finding.rule && el("span", "by rule ", link(addressOf("rule", finding.rule), finding.rule));

/** Returns a line that names a kernel, with the kernel set off. */
export function withKernel(line, kernel) {
  const at = kernel ? line.indexOf(` ${kernel}`) + 1 : 0;
  if (at === 0) return markedName(line);
  return [
    markedName(line.slice(0, at)),
    el("code.kernel", markedName(kernel)),
    markedName(line.slice(at + kernel.length)),
  ];
}

/** Returns [where, text] for each part of a finding that a search looks through. */
export function findingTexts(finding) {
  return [
    ["finding", finding.title],
    ["source", finding.source],
    ["source", finding.place],
    ["source", finding.caller?.source],
    ["report", finding.report],
    ...(finding.stacks ?? []).map((stack) => ["stack", stack.all.join("\n")]),
  ];
}

/** Returns the one line of source to show for a finding: its own if that can be quoted, or else its caller's. */
export const mainLine = (finding) => (finding.source ? finding : (finding.caller ?? finding));

export function findingRow(finding, found) {
  const { place } = mainLine(finding);
  return row({
    href: findingAddress(finding),
    lead: badge(finding.mark),
    name: el(`span.title.${finding.mark}`, withKernel(finding.title, finding.kernel)),
    below: [details(place && markedName(place), ruleLink(finding)), found],
    end: finding.tests && count(finding.tests.length, "test"),
  });
}

// The frames that matter most get a line each, however long a template's name is. The whole stack is folded below them.
function stackLines({ side, short = [], all }) {
  const brief = short.map(([name, place]) => el("pre.brief", el("span", marked(name)), el("span", markedName(place))));
  const whole = all.map((frame) => el("pre.frame", markedName(frame)));
  const folded = all.length - short.length;
  const title = folded > 0 ? `All ${count(all.length, "frame")}` : "In full";
  const adds = folded > 0 || all.some((frame) => frame.length > LONG_FRAME);
  const inSight = short.some(([name, place]) => isSought(name.slice(0, LONG_FRAME) + place));
  return [el("dt", side), el("dd", brief, adds && fold(title, whole, !inSight && all.some(isSought)))];
}

export function findingFacts({ count: reports, tool, ranks }) {
  return [
    ranks && el("b", capitalized(ranks)),
    reports > 0 && count(reports, "report") + (tool ? ` from ${tool}` : ""),
  ];
}

function sourceBox({ place, source, verb }) {
  const path = el("div.path", el("span", verb ? `${capitalized(verb)} at ` : "At "), markedName(place ?? ""));
  return place && el("div.source", path, source && el("pre", marked(source)));
}

export function findingBody({ place, source, caller, overrun, report, stacks = [], advice }) {
  const reportLines = report && [el("dt", "Report"), el("dd", el("pre", marked(report)))];
  return [
    sourceBox({ place, source }),
    caller && sourceBox(caller),
    overrun && overrunFigure(overrun),
    el("dl.evidence", reportLines, stacks.map(stackLines)),
    advice && notice(["hint", advice]),
  ];
}

/** A finding within a test or an incident. Its title is left out if that was just said. */
export function findingCard(finding, { said, note } = {}) {
  const others = (bugs[finding.bug].tests?.length ?? 0) - 1;
  const more = link(
    findingAddress(finding),
    others > 0 ? `Also in ${count(others, "other test")}` : "Open the finding",
  );
  return el(
    "div.card.finding",
    beyond(said, finding.title) === finding.title && el("h3", withKernel(finding.title, finding.kernel)),
    details(finding.mark !== "open" && badge(finding.mark), note && capitalized(note), ...findingFacts(finding), more),
    findingBody(finding),
  );
}
