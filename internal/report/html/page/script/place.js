// The reader's place in a view, which is kept in the browser's history for Back, Forward and reloading.

import { byId } from "./dom.js";
import { growTo, lengthOf } from "./paged.js";

const inView = (selector) => [...byId("view").querySelectorAll(selector)];
const focusable = () => inView("a, button, summary, [tabindex]");

// A view is made the same way each time, so its elements can be told by their order.
export function currentPlace() {
  return {
    lengths: inView(".paged").map(lengthOf),
    folds: inView("details").map((fold) => fold.open),
    focus: focusable().indexOf(document.activeElement),
    scroll: scrollY,
  };
}

export function returnTo({ lengths = [], folds = [], focus, scroll }) {
  for (const [i, list] of inView(".paged").entries()) growTo(list, lengths[i] ?? 0);
  for (const [i, fold] of inView("details").entries()) fold.open = folds[i] ?? fold.open;
  focusable()[focus]?.focus({ preventScroll: true });
  scrollTo(0, scroll);
}
