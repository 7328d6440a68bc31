// One search through everything that the page holds. Each result says where it matched.

import { address } from "./address.js";
import { incidentRow } from "./cause.js";
import { bugs, incidents, known, lanes, notices, problems, rules, run, tests } from "./data.js";
import { el, link, withAttributes } from "./dom.js";
import { findingRow, findingTexts } from "./finding.js";
import { knownRow } from "./known.js";
import { paged } from "./paged.js";
import { excerpt, marked, matches, parseQuery } from "./query.js";
import { ruleRow } from "./rules.js";
import { testTexts } from "./test.js";
import { filteredTests, testRow, worstFirst } from "./test-list.js";
import { count } from "./text.js";
import { card, details, empty, notice, section } from "./widgets.js";

const joined = (name, parts) => [name, ...parts.map(([, text]) => text)].join("\0");

// A test's details have only the findings that nothing excuses, and may be left out. These are the titles of all.
const findingTitles = new Map();
for (const bug of bugs) {
  for (const index of bug.tests ?? []) {
    findingTitles.set(index, [...(findingTitles.get(index) ?? []), ["finding", bug.title]]);
  }
}

const searchedParts = (index) => [...testTexts(tests[index]), ...(findingTitles.get(index) ?? [])];

// All of each test's text as one string, which is made at the first search. Most tests have only their id.
const wholeTexts = [];

function wholeText(index) {
  const { id, h, more } = tests[index];
  wholeTexts[index] ??= h || more || findingTitles.has(index) ? joined(id, searchedParts(index)) : id;
  return wholeTexts[index];
}

/** Returns the status that one of a search's words is, if any, and the rest of the search. */
function splitStatus(text) {
  const words = text.trim().split(/\s+/);
  const status = run.statuses.find((each) => words.some((word) => word.toLowerCase() === each));
  return { status, rest: parseQuery(words.filter((word) => word.toLowerCase() !== status).join(" ")) };
}

/** Returns the tests that match, best first: by the whole id, the status, the id, the phrase as typed, its words. */
export function findTests(text) {
  const query = parseQuery(text);
  const { status, rest } = splitStatus(text);
  const [exact, byStatus, byName, byPhrase, byWords] = [[], [], [], [], []];
  tests.forEach(({ id, s }, index) => {
    const whole = wholeText(index);
    if (s === status && (!rest || matches(rest, whole))) byStatus.push(index);
    else if (!matches(query, whole)) return;
    else if (whole === id || matches(query, id)) (id === query.text ? exact : byName).push(index);
    else (query.phrase.test(whole) ? byPhrase : byWords).push(index);
  });
  return [].concat(...[exact, byStatus, byName, byPhrase, byWords].map(worstFirst));
}

// Shows where the words were found that a row's name lacks.
function foundIn(query, name, parts = []) {
  const lacking = query.words.find((word) => !word.test(name));
  if (!lacking) return undefined;
  for (const pattern of [query.phrase, lacking]) {
    const [where, text] = parts.find(([, text]) => text && pattern.test(text)) ?? [];
    if (text) return el("p.found", el("span", `In ${where}`), el("code", marked(excerpt(text, pattern))));
  }
  return undefined;
}

const incidentTexts = ({ suspects = [], findings = [], log }) => [
  ["suspects", suspects.join("\n")],
  ...findings.flatMap(findingTexts),
  ["output", log],
];

// Each kind of thing other than a test: its noun, its items, an item's name, its other texts, and its row.
const searchable = [
  ["finding", bugs, (bug) => bug.title, (bug) => [...findingTexts(bug), ["rule", bug.rule]], findingRow],
  ["incident", incidents, (incident) => incident.title, incidentTexts, incidentRow],
  ["rule", rules, (rule) => [rule.id, rule.reason, rule.use, rule.where, rule.link].join("\n"), () => [], ruleRow],
  ["known failure", known, (failure) => [failure.reason, failure.link, failure.where].join("\n"), () => [], knownRow],
  ["message", [...problems.map((text) => ["error", text]), ...notices], ([, text]) => text, () => [], notice],
];

export function searchView({ q }) {
  const query = parseQuery(q);
  if (!query) return empty("Type what to search for.");
  const groups = searchable.map(([noun, items, nameOf, partsOf, makeRow]) => {
    const found = items.filter((item) => matches(query, joined(nameOf(item), partsOf(item))));
    const list = () => card(paged(found, 3, (item) => makeRow(item, foundIn(query, nameOf(item), partsOf(item)))));
    return { noun, size: found.length, list };
  });
  const found = findTests(q);
  const foundRow = (index) => testRow(index, foundIn(query, tests[index].id, searchedParts(index)));
  const ofTests = { noun: "test", size: found.length, list: () => filteredTests(found, 50, foundRow) };
  // Whoever types a test's name or status wants that test, and whoever types a kernel's wants its finding.
  const best = tests[found[0]];
  if (best && matches(query, `${best.id} ${best.s}`)) groups.unshift(ofTests);
  else groups.push(ofTests);

  const shown = groups.filter(({ size }) => size > 0);
  const sizes = shown.map(({ noun, size }) => count(size, noun));
  if (shown.length === 0) {
    return withAttributes(empty("Nothing matches. Long output is searched only as far as this page holds it."), {
      role: "status",
    });
  }
  const inTimeline = found.length > 0 && lanes.length > 0 && link(address("timeline", { q }), "Show in the timeline");
  return [
    withAttributes(details(`Found ${sizes.join(", ")}`, inTimeline), { role: "status" }),
    shown.map(({ list }, i) => section(sizes[i], list())),
  ];
}
