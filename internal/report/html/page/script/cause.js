// What made the run fail: causes that tests share, and incidents that no one test could be blamed for.

import { addressOf } from "./address.js";
import { bugs, causes, incidents, testIndex, tests } from "./data.js";
import { el, link } from "./dom.js";
import { findingCard, mainLine, withKernel } from "./finding.js";
import { overrunThumbnail } from "./overrun.js";
import { paged } from "./paged.js";
import { markedName } from "./query.js";
import { repro } from "./repro.js";
import { row } from "./row.js";
import { testEvidence } from "./test.js";
import { testAddress, testRow, testsInCommon } from "./test-list.js";
import { beyond, count, number } from "./text.js";
import { badge, card, details, heading, logFold, pageHead, section } from "./widgets.js";

// A kernel that hung has no finding, and is named only by the message.
const hungKernel = ({ title }) => title.match(/ in kernel (\S+)/)?.[1];
const causeTitle = (cause) => withKernel(cause.title, bugs[cause.bug]?.kernel ?? hungKernel(cause));

// A path would crowd out the source, so it is left out if the title ends with the same file and line.
function sourceLines(title, finding) {
  const { place, source } = mainLine(finding);
  const named = source && title.endsWith(` ${place?.split("/").at(-1)}`);
  return [
    place && el("p.where", !named && el("span", markedName(place)), source && el("code", source)),
    finding.assertion && el("p.where", el("span", "Failed assertion"), el("code", finding.assertion)),
  ];
}

// A title such as "Expected equality of these values:" needs what follows it.
function restOfTitle({ title }, { message }) {
  const rest = beyond(title, message);
  return title.endsWith(":") && rest !== message && el("pre.values", rest);
}

export function causeRow(cause) {
  const [first] = cause.tests;
  const { id, more = {} } = tests[first];
  const others = cause.size - 1;
  const bug = bugs[cause.bug];
  // Tests may reach one bug from different lines, and then only the test's own finding has a caller.
  const finding = bug && (more.findings?.[0] ?? bug);
  const placed = mainLine(finding ?? {}).place || hungKernel(cause);
  const needsPlace = more.place && !placed && !cause.title.startsWith(`${more.place.split("/").at(-1)}: `);
  const who = [
    id,
    needsPlace && ` (${more.place})`,
    others > 0 && ` and ${number(others)} more`,
    bug?.ranks && `, on ${bug.ranks}`,
  ];
  return row({
    href: cause.tests.length > 1 ? addressOf("cause", causes.indexOf(cause) + 1) : testAddress(first),
    lead: badge("failed", count(cause.size, "test")),
    name: el("span.title", causeTitle(cause)),
    below: [finding ? sourceLines(cause.title, finding) : restOfTitle(cause, more), el("p.why", who)],
    end: bug?.overrun && overrunThumbnail(bug.overrun),
  });
}

// The first test stands for the rest.
function causeEvidence(cause) {
  const [first] = cause.tests;
  const title = cause.size > 1 ? "Tests" : "Under each tool";
  return [testEvidence(first, cause.title), cause.tests.length > 1 && section(title, testsInCommon(cause.tests))];
}

function causeFacts({ tests: [first], size }) {
  const example = link(testAddress(first), markedName(tests[first].id));
  return details(badge("failed", count(size, "test")), el("span", size > 1 && "such as ", example));
}

/** A run's only cause, which needs no list. */
export const onlyCause = (cause) => [
  el("div.head", heading(causeTitle(cause)), causeFacts(cause)),
  causeEvidence(cause),
];

export function causeView({ id }) {
  const cause = causes[id - 1];
  return cause && [pageHead("#summary", causeTitle(cause), causeFacts(cause)), causeEvidence(cause)];
}

const incidentBadge = (incident) => badge(incident.warning ? "warning" : "failed", "incident");
const suspectsOf = ({ suspects = [] }) => `No one test is to blame; ${count(suspects.length, "suspect")}`;

export function incidentRow(incident, found) {
  return row({
    href: addressOf("incident", incidents.indexOf(incident) + 1),
    lead: incidentBadge(incident),
    name: el("span.title", markedName(incident.title)),
    below: [sourceLines(incident.title, incident.findings?.[0] ?? {}), el("p.why", suspectsOf(incident)), found],
  });
}

// A suspect may be missing from the run, as when only some shards were merged.
function suspectRow(id) {
  const index = testIndex(id);
  return index >= 0 ? testRow(index) : el("div.line", el("code", markedName(id)));
}

export function incidentView({ id }) {
  const incident = incidents[id - 1];
  if (!incident) return undefined;
  return [
    pageHead("#summary", markedName(incident.title), details(incidentBadge(incident), suspectsOf(incident))),
    incident.repro && repro(incident.repro),
    incident.findings?.map((finding) => findingCard(finding)),
    incident.log && logFold("output", incident.log, !incident.findings),
    incident.suspects && section("Suspects", card(paged(incident.suspects, 20, suspectRow))),
  ];
}
