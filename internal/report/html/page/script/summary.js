// The first view: what broke and where, then what else deserves a look, then what the run was made on.

import { address } from "./address.js";
import { causeRow, incidentRow, onlyCause } from "./cause.js";
import { bugs, causes, facts, flaky, incidents, known, notices, problems, run, tests, warnings } from "./data.js";
import { el, link } from "./dom.js";
import { findingRow } from "./finding.js";
import { knownRow } from "./known.js";
import { paged } from "./paged.js";
import { markedName } from "./query.js";
import { slowestFirst, testAddress, testRow, testsInCommon } from "./test-list.js";
import { capitalized, count, number } from "./text.js";
import { card, details, notice, section } from "./widgets.js";

const SLOWEST = 5;
const NAMED = 3; // of the tests that share a warning

function failures() {
  if (causes.length === 1 && incidents.length === 0) return onlyCause(causes[0]);
  return [
    causes.length > 0 && section(count(causes.length, "cause"), el("div.card.causes", paged(causes, 30, causeRow))),
    incidents.length > 0 && section(count(incidents.length, "incident"), card(paged(incidents, 10, incidentRow))),
  ];
}

function warningFindings() {
  const found = bugs.filter((bug) => bug.mark === "warning");
  const title = `${count(found.length, "finding")} that ${found.length === 1 ? "is only a warning" : "are only warnings"}`;
  return found.length > 0 && section(title, card(paged(found, 5, findingRow)));
}

function testWarning({ text, tests: indexes }) {
  const named = indexes.slice(0, NAMED).map((index) => link(testAddress(index), markedName(tests[index].id)));
  const others = indexes.length - named.length;
  const all = others > 0 && link(address("tests", { show: "warned" }), `and ${number(others)} more`);
  return el("div.notice.warning", el("b", "Warning"), " ", text, details(...named, all));
}

function remarks() {
  const advice = notices.filter(([level]) => level !== "note");
  if (warnings.length + advice.length === 0) return undefined;
  return section(
    "Warnings and hints",
    el(
      "div.notices",
      warnings.length > 0 && paged(warnings, 5, testWarning),
      advice.length > 0 && paged(advice, 8, notice),
    ),
  );
}

// A green run would otherwise not say why it has findings.
function suppressedFindings() {
  const found = bugs.filter((bug) => bug.mark === "suppressed");
  return found.length > 0 && section(count(found.length, "suppressed finding"), card(paged(found, 5, findingRow)));
}

function meter(noun, [checked, all]) {
  const filled = el("div");
  filled.style.width = `${(100 * checked) / Math.max(all, 1)}%`;
  return el("div.meter", el("p", el("b", number(checked)), ` of ${count(all, noun)}`), el("div.track", filled));
}

function guardCoverage({ gaps, attention, tests: checked, allocations }) {
  const unchecked = checked[1] - checked[0];
  const list =
    unchecked > 0 && link(address("tests", { show: "unguarded" }), `List the ${count(unchecked, "unguarded test")}`);
  return section(
    "What the guard checked",
    el(
      `div.card.coverage.${attention ? "warning" : "passed"}`,
      meter("test", checked),
      meter("allocation", allocations),
      gaps && el("p.gaps", `${capitalized(gaps)}. `, list),
    ),
  );
}

function aboutTheRun() {
  const factList = facts.map(([name, value]) => el("div", el("dt", name), el("dd", value)));
  const notes = notices.filter(([level]) => level === "note").map(([, text]) => el("dd", text));
  const noteList = notes.length > 0 && el("div.notes", el("dt", "Notes"), notes);
  return section("This run", el("dl.card.facts", factList, noteList));
}

export function summaryView() {
  return [
    problems.map((problem) => notice(["error", problem])),
    failures(),
    flaky.length > 0 && section(count(flaky.length, "flaky test"), card(paged(flaky, 10, testRow))),
    warningFindings(),
    remarks(),
    known.length > 0 && section(count(known.length, "known failure"), card(paged(known, 10, knownRow))),
    run.guard && guardCoverage(run.guard),
    run.ok && suppressedFindings(),
    run.ok &&
      tests.length > 0 &&
      section("Slowest tests", testsInCommon(slowestFirst([...tests.keys()]).slice(0, SLOWEST))),
    aboutTheRun(),
  ];
}
