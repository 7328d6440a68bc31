// Known failures: the tests that an override expects to fail.

import { addressOf } from "./address.js";
import { known } from "./data.js";
import { el, webLink } from "./dom.js";
import { markedName } from "./query.js";
import { row } from "./row.js";
import { testsInCommon } from "./test-list.js";
import { badge, details, pageHead } from "./widgets.js";

const knownBadge = ({ expired, attention }) => badge(attention ? "warning" : "xfailed", expired ? "expired" : "xfail");

function knownFacts({ link, expires, expired, where }) {
  return [link && webLink(link), expires && `${expired ? "expired on" : "until"} ${expires}`, where];
}

export function knownRow(failure, found) {
  return row({
    href: addressOf("known", known.indexOf(failure) + 1),
    lead: knownBadge(failure),
    name: el("span", markedName(failure.reason)),
    below: [details(...knownFacts(failure)), found],
    end: failure.tally,
  });
}

export function knownView({ id }) {
  const failure = known[id - 1];
  if (!failure) return undefined;
  const about = details(knownBadge(failure), ...knownFacts(failure), failure.tally);
  return [pageHead("#summary", markedName(failure.reason), about), testsInCommon(failure.tests, 100)];
}
