// The table of views, and the page's start.

import { here } from "./address.js";
import { causeView, incidentView } from "./cause.js";
import { run } from "./data.js";
import { byId, el, link } from "./dom.js";
import { findingsView, findingView } from "./findings.js";
import { startHeader, updateHeader } from "./header.js";
import { kernelsView, kernelView } from "./kernels.js";
import { knownView } from "./known.js";
import { startRouter } from "./router.js";
import { rulesView, ruleView } from "./rules.js";
import { searchView } from "./search.js";
import { summaryView } from "./summary.js";
import { testView } from "./test.js";
import { testsView } from "./test-list.js";
import { startTheme } from "./theme.js";
import { timelineView } from "./timeline.js";
import { empty } from "./widgets.js";

// Each view makes its elements from its address's parameters, or nothing if they name nothing in this run.
const views = new Map([
  ["summary", { tab: "summary", make: summaryView }],
  ["cause", { tab: "summary", make: causeView }],
  ["incident", { tab: "summary", make: incidentView }],
  ["known", { tab: "summary", make: knownView }],
  ["tests", { tab: "tests", make: testsView }],
  ["test", { tab: "tests", make: testView }],
  ["findings", { tab: "findings", make: findingsView }],
  ["finding", { tab: "findings", make: findingView }],
  ["kernels", { tab: "kernels", make: kernelsView }],
  ["kernel", { tab: "kernels", make: kernelView }],
  ["rules", { tab: "rules", make: rulesView }],
  ["rule", { tab: "rules", make: ruleView }],
  ["timeline", { tab: "timeline", make: timelineView }],
  ["search", { make: searchView }],
]);

function drawPage() {
  const { view, parameters } = here();
  const { tab, make } = views.get(view) ?? {};
  const content =
    make?.(parameters) ?? empty("This run has nothing at this address. ", link("#summary", "See its summary"));
  byId("view").replaceChildren(el("div.stack", content));
  updateHeader(tab);
  document.title = `${byId("view").querySelector(".back + h2")?.textContent ?? run.tally} · cordon`;
}

startTheme();
startHeader();
startRouter(drawPage);
