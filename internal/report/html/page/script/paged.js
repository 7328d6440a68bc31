// A list that shows its first items, and more on request: a browser is slow with many thousands of rows.

import { button, el } from "./dom.js";
import { number } from "./text.js";

const PAGE = 200;
const growers = new WeakMap();

export const lengthOf = (list) => list.querySelectorAll(":scope > :not(.more)").length;
export const growTo = (list, length) => growers.get(list)(length);

export function paged(items, first, make) {
  const more = button("button.more", () => {
    const firstNew = lengthOf(list);
    growTo(list, firstNew + PAGE);
    list.children[firstNew].querySelector("a")?.focus({ preventScroll: true });
  });
  const list = el("div.paged", more);
  growers.set(list, (length) => {
    more.before(...items.slice(lengthOf(list), length).map((item) => make(item)));
    const left = items.length - lengthOf(list);
    more.textContent = `Show more (${number(left)} left)`;
    if (left === 0) more.remove();
  });
  growTo(list, first);
  return list;
}
