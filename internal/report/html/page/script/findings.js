// The list of findings, and the view of one with its rule and its tests.

import { incidentRow } from "./cause.js";
import { bugs, incidents, rules, tally } from "./data.js";
import { el } from "./dom.js";
import { findingBody, findingFacts, findingRow, withKernel } from "./finding.js";
import { paged } from "./paged.js";
import { ruleRow } from "./rules.js";
import { testsInCommon } from "./test-list.js";
import { count } from "./text.js";
import { badge, card, chosenKinds, details, empty, filters, noneShown, pageHead, section } from "./widgets.js";

export function findingsView() {
  if (bugs.length === 0) return empty("No findings.");
  const chosen = chosenKinds();
  const shown = bugs.filter((bug) => chosen.length === 0 || chosen.includes(bug.mark));
  return [
    filters(tally(bugs, (bug) => [bug.mark], ["open", "new", "known", "warning", "suppressed", "gone"])),
    shown.length > 0 ? card(paged(shown, 100, findingRow)) : noneShown(),
  ];
}

export function findingView({ id }) {
  const bug = bugs[id - 1];
  if (!bug) return undefined;
  const rule = rules.find((each) => each.id === bug.rule);
  const within = incidents.filter((incident) => incident.findings?.some((finding) => finding.bug === bug.bug));
  const gone = bug.mark === "gone" && "It is in the baseline, and this run did not see it";
  return [
    pageHead("#findings", withKernel(bug.title, bug.kernel), details(badge(bug.mark), gone, ...findingFacts(bug))),
    (bug.place || bug.report || bug.stacks) && el("div.card.finding", findingBody(bug)),
    rule && section("Suppressed by", card(ruleRow(rule))),
    bug.tests && section(count(bug.tests.length, "test"), testsInCommon(bug.tests)),
    within.length > 0 && section(count(within.length, "incident"), card(paged(within, 10, incidentRow))),
  ];
}
