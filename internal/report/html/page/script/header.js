// What stays above every view: the verdict, the tabs and the search box.

import { address, here } from "./address.js";
import { bugs, facts, lanes, rules, run, tally, templates, tests } from "./data.js";
import { byId, el, link, withAttributes } from "./dom.js";
import { go, goBack } from "./router.js";
import { capitalized, number } from "./text.js";

function drawVerdict() {
  byId("verdict").className = run.ok ? "passed" : "failed";
  byId("verdict").append(run.tally.replace(/(?<=\d) (?=[a-z])/g, "\u00a0")); // A count stays with its word.
  const brief = facts.filter(([name, value]) => ["GPUs", "Commit", "Started"].includes(name) && value !== "none");
  byId("context").append(...brief.map(([, value]) => el("span", value)));
  for (const [status, n] of tally(tests, (test) => [test.s], run.statuses)) {
    byId("shares").appendChild(el(`span.${status}`)).style.flexGrow = n;
  }
}

// A tab that would be empty is left out.
function drawTabs() {
  const tab = (view, size) => link(address(view), capitalized(view), size && el("small", number(size)));
  const tabs = [
    tab("summary"),
    tab("tests", tests.length),
    bugs.length > 0 && tab("findings", bugs.length),
    templates.length > 0 && tab("kernels", templates.flatMap(({ kernels }) => kernels).length),
    rules.length > 0 && tab("rules", rules.length),
    lanes.length > 0 && tab("timeline"),
  ];
  byId("tabs").append(...tabs.filter(Boolean));
}

// A search is one step of the history however many keys it took, and emptying the box undoes that step.
// It drops the filter, which could hide what is sought.
function searchFor(q) {
  const { view, parameters } = here();
  const { order } = ["tests", "search"].includes(view) ? parameters : {};
  if (q !== "") go(address("search", { q, order }), { replace: view === "search" });
  else if (view === "search") goBack("#summary");
}

function onKey(event) {
  const box = byId("search");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && event.target !== box) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if (event.key === "Enter" && event.target === box) {
    event.preventDefault();
    byId("view").querySelector(".cover")?.focus();
  } else if (event.key === "Escape") {
    event.preventDefault();
    if (here().view === "search") searchFor("");
    else byId("view").querySelector(".back")?.click();
  }
}

export function startHeader() {
  drawVerdict();
  drawTabs();
  byId("search").oninput = (event) => searchFor(event.target.value);
  addEventListener("keydown", onKey);
}

/** Makes the tabs and the search box agree with the address. */
export function updateHeader(currentTab) {
  const { view, parameters } = here();
  for (const tab of byId("tabs").children) {
    tab.removeAttribute("aria-current");
    withAttributes(tab, { "aria-current": tab.hash === address(currentTab) && "page" });
  }
  const text = view === "search" ? (parameters.q ?? "") : "";
  if (byId("search").value !== text) byId("search").value = text;
}
