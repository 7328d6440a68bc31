// The project's kernels by template, and the view of one template with its instances and tests.

import { addressOf } from "./address.js";
import { kernelTally, tally, templates } from "./data.js";
import { el } from "./dom.js";
import { paged } from "./paged.js";
import { row } from "./row.js";
import { testsInCommon } from "./test-list.js";
import { count, number } from "./text.js";
import { badge, card, chosenKinds, details, filters, fold, noneShown, pageHead, section } from "./widgets.js";

// What most needs a look comes first.
const TONES = { unreached: "warning", unlaunched: "skipped", checked: "passed", launched: "note" };
const STATES = Object.keys(TONES);

const stateBadge = (state) => badge(TONES[state], state);
const statesOf = ({ kernels }) => tally(kernels, (kernel) => [kernel.state], STATES);
const testsOf = ({ kernels }) => [...new Set(kernels.flatMap((kernel) => kernel.tests ?? []))];
const urgency = (template) => STATES.indexOf(statesOf(template)[0][0]);

function templateRow(template) {
  const states = statesOf(template);
  const { kernels, name } = template;
  return row({
    href: addressOf("kernel", name),
    lead: stateBadge(states[0][0]),
    name: el("code", name),
    below: details(...(kernels.length === 1 ? kernels[0].facts : states.map(([state, n]) => `${number(n)} ${state}`))),
    end: count(testsOf(template).length, "test"),
  });
}

export function kernelsView() {
  if (templates.length === 0) return undefined;
  const chosen = chosenKinds();
  const shown = templates.filter((t) => chosen.length === 0 || t.kernels.some(({ state }) => chosen.includes(state)));
  shown.sort((a, b) => urgency(a) - urgency(b));
  return [
    details(...kernelTally),
    filters(statesOf({ kernels: templates.flatMap((template) => template.kernels) })),
    shown.length > 0 ? card(paged(shown, 100, templateRow)) : noneShown(),
  ];
}

function instance({ name, state, facts, tests }, alone) {
  return el(
    "div.stack",
    el("p", el("code", name)),
    details(stateBadge(state), ...facts),
    tests && !alone && fold(count(tests.length, "test"), testsInCommon(tests)),
  );
}

export function kernelView({ id }) {
  const template = templates.find((each) => each.name === id);
  if (!template) return undefined;
  const { kernels } = template;
  const tests = testsOf(template);
  return [
    pageHead("#kernels", el("code", id)),
    section(
      count(kernels.length, "kernel"),
      paged(kernels, 20, (kernel) => instance(kernel, kernels.length === 1)),
    ),
    tests.length > 0 && section(count(tests.length, "test"), testsInCommon(tests)),
  ];
}
