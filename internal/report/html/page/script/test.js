// One test in full.

import { address, addressOf } from "./address.js";
import { bugs, causes, having, isRed, known, lanes, run, testIndex, tests } from "./data.js";
import { el, link } from "./dom.js";
import { findingCard, findingRow, findingTexts } from "./finding.js";
import { knownRow } from "./known.js";
import { paged } from "./paged.js";
import { marked, markedName } from "./query.js";
import { repro } from "./repro.js";
import { beyond, capitalized, count, seconds, timesRun } from "./text.js";
import { badge, card, details, logFold, notice, pageHead } from "./widgets.js";

/** Returns [where, text] for each part of a test, other than its id, that a search looks through. */
export function testTexts({ h, more = {} }) {
  return [
    ["message", more.diagnosis],
    ["message", more.message],
    ["message", h],
    ...(more.findings ?? []).flatMap(findingTexts),
    ["warnings", more.remarks],
    ...(more.logs ?? []).map((log) => ["output", log.text]),
    ...(more.ranks ?? []).flatMap(({ rank, message, log }) => [message, log].map((text) => [`rank ${rank}`, text])),
    ["file", more.place],
  ];
}

const part = (title, ...children) => el("div.part", el("h3", title), children);

// A diagnosis mostly begins with its finding's title, and then says how that was found.
function faultOf({ s, h, more = { message: h } }, said) {
  const { diagnosis = "", findings = [] } = more;
  const note = beyond(findings[0]?.title, diagnosis);
  const ownLine = note === diagnosis && beyond(said, diagnosis);
  const titles = [said, ...findings.slice(0, 1).flatMap(({ tool, title }) => [title, `${tool}: ${title}`])];
  const message = titles.reduce((rest, title) => beyond(title, rest), more.message);
  const cards = findings.map((finding, i) => () => findingCard(finding, { said, note: i === 0 && !ownLine && note }));
  return [
    ownLine && el(`p.notice.${s}`, el("strong", markedName(ownLine))),
    cards.length > 0 &&
      el(
        "div.findings",
        paged(cards, 10, (make) => make()),
      ),
    message && el(`pre.message.${isRed(s) ? "failed" : s}`, marked(message)),
  ];
}

function rankLine({ rank, status, stopped, message, log }) {
  const about = el("div.main", el("b", `Rank ${rank}`), message && el("span.note", marked(message)));
  return el(
    "div.line",
    stopped ? badge("skipped", "stopped") : badge(status),
    about,
    log && logFold("output", log, false),
  );
}

function attemptLine({ how, status, duration, note }) {
  const about = el("div.main", capitalized(how), note && el("span.note", note));
  return el("div.line", badge(status), about, el("span.time", seconds(duration)));
}

const attemptsTitle = (kept, runs) => count(kept, "attempt") + (runs ? ` kept, of ${count(runs, "run")}` : "");

/** Returns all that is known of a test, less a line that was just said. */
export function testEvidence(index, said) {
  const test = tests[index];
  const { findings = [], remarks, ranks, attempts, logs = [] } = test.more ?? {};
  const otherBugs = having(bugs, index).filter((bug) => !findings.some((finding) => finding.bug === bug.bug));
  return [
    test.r && repro(test.r),
    faultOf(test, said),
    having(known, index).map((failure) => part("Known failure", card(knownRow(failure)))),
    otherBugs.length > 0 && part(test.cut ? "Findings" : "Excused findings", card(paged(otherBugs, 10, findingRow))),
    remarks && el("p.notice.warning", marked(remarks)),
    test.g && notice(["note", run.guard?.why[test.g] ?? "The guard did not check this test."]),
    ranks && part(count(ranks.length, "rank"), card(paged(ranks, 64, rankLine))),
    logs.map((log, i) => logFold(log.title, log.text, i === 0)),
    attempts && part(attemptsTitle(attempts.length, test.runs), card(attempts.map(attemptLine))),
    test.cut &&
      notice(["note", "To stay quick, this page leaves out this test's details. They are in the run's folder."]),
  ];
}

export function testView({ id }) {
  const index = testIndex(id);
  if (index < 0) return undefined;
  const test = tests[index];
  const [cause] = having(causes, index);
  const others = cause?.size - 1;
  const alike = others > 0 ? `Same cause as ${count(others, "other test")}` : "Also failed under another tool";
  const about = details(
    badge(test.s),
    [seconds(test.d), timesRun(test)].filter(Boolean).join(" in "),
    test.more?.place && markedName(test.more.place),
    cause?.tests.length > 1 && link(addressOf("cause", causes.indexOf(cause) + 1), alike),
    lanes.length > 0 && test.s !== "notrun" && link(address("timeline", { test: id }), "Show in the timeline"),
  );
  return [pageHead("#tests", el("code", markedName(id)), about), testEvidence(index)];
}
