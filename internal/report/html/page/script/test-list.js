// Lists of tests.

import { addressOf, here, hereWith } from "./address.js";
import { run, tally, tests } from "./data.js";
import { el } from "./dom.js";
import { paged } from "./paged.js";
import { markedName } from "./query.js";
import { row } from "./row.js";
import { seconds, timesRun } from "./text.js";
import { badge, card, chip, chosenKinds, empty, filters, noneShown } from "./widgets.js";

export const testAddress = (index) => addressOf("test", tests[index].id);

/** Makes a test's row. Below its name is its headline, unless below says otherwise. */
export function testRow(index, below = tests[index].h && el("p.why", tests[index].h)) {
  const test = tests[index];
  return row({
    href: testAddress(index),
    lead: badge(test.s),
    name: el("code", markedName(test.id)),
    below,
    end: [timesRun(test) && el("span.wide", timesRun(test)), el("span.time", seconds(test.d))],
  });
}

/** A short list of tests that have something in common, so that their headlines would only repeat it. */
export const testsInCommon = (indexes, first = 10) => card(paged(indexes, first, (index) => testRow(index, null)));

function kindsOfTest(index) {
  const { s, g, w } = tests[index];
  return g || w ? [s, g && "unguarded", w && "warned"].filter(Boolean) : [s];
}

export function worstFirst(indexes) {
  const byStatus = new Map(run.statuses.map((status) => [status, []]));
  for (const index of indexes) byStatus.get(tests[index].s).push(index);
  return [].concat(...byStatus.values());
}

export const slowestFirst = (indexes) => indexes.toSorted((a, b) => tests[b].d - tests[a].d);

/** A list of tests under the address's filter and order, and the links that change those. */
export function filteredTests(indexes, first, makeRow) {
  const chosen = chosenKinds();
  const slowest = here().parameters.order === "slowest";
  const shown =
    chosen.length === 0 ? indexes : indexes.filter((i) => kindsOfTest(i).some((kind) => chosen.includes(kind)));
  const order = chip("order", hereWith({ order: slowest ? "" : "slowest" }), slowest, "Slowest first");
  return [
    filters(tally(indexes, kindsOfTest, [...run.statuses, "warned", "unguarded"]), order),
    shown.length > 0 ? card(paged(slowest ? slowestFirst(shown) : shown, first, makeRow)) : noneShown(),
  ];
}

export function testsView() {
  return tests.length > 0 ? filteredTests(worstFirst(tests.keys()), 100, testRow) : empty("No tests.");
}
