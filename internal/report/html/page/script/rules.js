// The list of suppression rules, and the view of one with what it hid.

import { addressOf } from "./address.js";
import { bugs, rules } from "./data.js";
import { el, webLink } from "./dom.js";
import { findingRow } from "./finding.js";
import { paged } from "./paged.js";
import { marked, markedName } from "./query.js";
import { row } from "./row.js";
import { testsInCommon } from "./test-list.js";
import { count } from "./text.js";
import { badge, card, details, empty, pageHead, section } from "./widgets.js";

function ruleBadge({ expired, hits, attention }) {
  if (expired) return badge("error", "expired");
  return badge(attention ? "warning" : "passed", hits > 0 ? "used" : "unused");
}

function ruleFacts({ use, action, expires, expires_soon, expired, where, link }) {
  const until = expires && !expires_soon && !expired && `until ${expires}`;
  return [
    use,
    action === "skip-kernel" && "skips the kernel",
    until,
    where && ["at ", markedName(where)],
    link && webLink(link),
  ];
}

export function ruleRow(rule) {
  return row({
    href: addressOf("rule", rule.id),
    lead: ruleBadge(rule),
    name: el("code", markedName(rule.id)),
    below: [el("p", marked(rule.reason)), details(...ruleFacts(rule))],
  });
}

export const rulesView = () => (rules.length > 0 ? card(paged(rules, 100, ruleRow)) : empty("No rules."));

export function ruleView({ id }) {
  const rule = rules.find((each) => each.id === id);
  if (!rule) return undefined;
  const hidden = bugs.filter((bug) => bug.rule === id && bug.mark === "suppressed");
  const inTests = [...new Set(hidden.flatMap((bug) => bug.tests ?? []))];
  return [
    pageHead(
      "#rules",
      el("code", markedName(id)),
      el("p", marked(rule.reason)),
      details(ruleBadge(rule), ...ruleFacts(rule)),
    ),
    hidden.length > 0
      ? section(count(hidden.length, "finding"), card(paged(hidden, 20, findingRow)))
      : empty("It hid no finding in this run."),
    inTests.length > 0 && section(count(inTests.length, "test"), testsInCommon(inTests)),
  ];
}
