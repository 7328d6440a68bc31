// The run's text reaches the page only through el, as text nodes.

const $ = (id) => document.getElementById(id);
const { run, tests } = JSON.parse($("data").textContent);
const { facts = [], notices = [], causes = [], incidents = [], bugs = [], rules = [], lanes = [] } = run;
const state = { tab: causes.length + incidents.length > 0 ? "Failures" : "Tests", filters: new Set(), slowest: false };

// el makes an element from "tag.class.class", leaving out children that are falsy.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  node.append(...children.flat().filter(Boolean));
  return node;
}

const number = (n) => n.toLocaleString("en-US");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const badge = (tone, text = tone) => el(`span.badge.${tone}`, text);
const notice = ([level, text]) => el(`p.notice.${level}`, el("b", level), text);

function button(name, pressed, onclick, ...children) {
  const node = Object.assign(el(name, ...children), { onclick });
  if (pressed !== null) node.setAttribute("aria-pressed", pressed);
  return node;
}

// paged shows the first of items, and more on request: a browser is slow with
// more than a few thousand rows.
function paged(items, first, make) {
  const PAGE = 200;
  const list = el("div"), more = button("button.more", null, () => extend(PAGE));
  let shown = 0;
  function extend(n) {
    more.before(...items.slice(shown, shown + n).map((item, i) => make(item, shown + i)));
    shown += n;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  }
  list.append(more);
  extend(first);
  return list;
}

// row makes its body only once it is opened.
function row(summary, body, open) {
  const node = el("details.row", el("summary", summary));
  const fill = () => node.open && node.children.length === 1 && node.append(el("div.body", body()));
  node.ontoggle = fill;
  node.open = open;
  fill();
  return node;
}

function logView({ title, text }, open) {
  return Object.assign(el("details", el("summary.dim", title), el("pre.log", text)), { open });
}

function reproView(line) {
  const code = el("code", line);
  // The clipboard API is missing on the plain HTTP that many CI servers use.
  const copy = button("button", null, () => {
    getSelection().selectAllChildren(code);
    if (document.execCommand("copy")) copy.textContent = "Copied";
  }, "Copy");
  return el("div.repro", code, copy);
}

function stackView({ side, user = [], all, system }) {
  const folded = all && el("details", el("summary.dim", `with ${count(system, "system frame")}`), el("pre", all.join("\n")));
  return el("div.stack", el("span.dim", side), el("div", el("pre", user.join("\n")), folded));
}

const findingBody = (f) => [
  f.source && el("div.source", el("div.mono", f.file), el("div.code.mono", el("span", String(f.line)), el("pre", f.source))),
  f.report && el("pre", f.report),
  ...(f.stacks ?? []).map(stackView),
  f.advice && notice(["hint", f.advice]),
];

function findingView(f) {
  return el("div.finding", el("div.title", el("b", f.title), f.mark && badge(f.mark), el("small", count(f.count, "report"))), findingBody(f));
}

function testBody(t) {
  const more = t.more ?? { message: t.h };
  return [
    more.diagnosis && el("p.notice.failed.diagnosis", more.diagnosis),
    more.message && el("pre", more.message),
    ...(more.findings ?? []).map(findingView),
    more.remarks && el("p.notice.warning", more.remarks),
    more.attempts && logView({ title: count(more.attempts.length, "attempt"), text: more.attempts.join("\n") }, false),
    ...(more.logs ?? []).map((log, i) => logView(log, i === 0)),
    t.cut && notice(["note", "To stay quick, this page leaves out this test's details. They are in the run's folder."]),
    more.place && el("div.dim", `Defined at ${more.place}`),
    t.r && reproView(t.r),
  ];
}

function testRow(index, open) {
  const t = tests[index];
  const summary = [badge(t.s), el("span.mono", t.id), el("span.why", t.h), el("span.time", `${t.d.toFixed(2)} s`)];
  return row(summary, () => testBody(t), open);
}

function causeCard({ cause, tests }, nth) {
  const OPENED = 3, FIRST = 5;
  const rows = paged(tests, FIRST, (test, i) => testRow(test, i === 0 && nth < OPENED));
  return el("div.card.cause.failed", el("h2", cause, el("small", count(tests.length, "test"))), rows);
}

function incidentCard({ message, warning, suspects, findings = [], log, repro }) {
  const body = el("div.body", findings.map(findingView),
    suspects && logView({ title: "suspects", text: suspects }, true), log && logView({ title: "output", text: log }, false),
    repro && reproView(repro));
  return el(`div.card.cause.${warning ? "warning" : "failed"}`, el("h2", message, el("small", "no one test to blame")), body);
}

const bugKind = (f) => (f.rule ? "suppressed" : f.mark || "open");

function bugRow(f, nth) {
  const where = f.tests ? `${count(f.count, "report")} in ${count(f.tests.length, "test")}` : "";
  const rule = f.rule && el("small", `by ${f.rule}`);
  const summary = [badge(bugKind(f)), el("span.mono", f.title), rule, el("span.why"), el("span.time", where)];
  const body = () => [...findingBody(f), f.tests && el("div.card", paged(f.tests, 10, (test) => testRow(test, false)))];
  return row(summary, body, nth === 0 && Boolean(f.open));
}

function ruleRow(rule) {
  const link = /^https?:\/\//.test(rule.link) && Object.assign(el("a", rule.link), { href: rule.link, rel: "noreferrer" });
  const about = [rule.action, rule.expires && `until ${rule.expires}`, rule.where].filter(Boolean).join(" · ");
  return el("div.row.rule", el("b.mono", rule.id), badge(rule.expired ? "error" : rule.attention ? "warning" : "passed", rule.use),
    el("div", rule.reason, " ", link || rule.link, el("div.dim", about)));
}

// What a search looks through, for each test.
const haystacks = tests.map((t) => [t.id, t.h, t.more?.message, t.more?.remarks].join("\n").toLowerCase());
for (const { cause, tests } of causes) for (const i of tests) haystacks[i] += `\n${cause.toLowerCase()}`;
for (const { title, tests = [] } of bugs) for (const i of tests) haystacks[i] += `\n${title.toLowerCase()}`;

function tallyBy(items, kindOf, order) {
  const counts = new Map(order.map((kind) => [kind, 0]));
  for (const item of items) counts.set(kindOf(item), counts.get(kindOf(item)) + 1);
  return [...counts].filter(([kind, n]) => n > 0 || state.filters.has(kind));
}

function render() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const has = (text) => words.every((word) => text.includes(word));
  const matches = (...texts) => has(texts.join("\n").toLowerCase());
  const passes = (kind) => state.filters.size === 0 || state.filters.has(kind);
  const hit = haystacks.map(has);
  const found = {
    Failures: causes.map((c) => ({ ...c, tests: c.tests.filter((i) => hit[i]) })).filter((c) => c.tests.length > 0),
    Tests: [...tests.keys()].filter((i) => hit[i]),
    Findings: bugs.filter((f) => matches(f.title, f.file, f.rule) || f.tests?.some((i) => matches(tests[i].id))),
    Rules: rules.filter((r) => matches(r.id, r.reason, r.use)),
  };
  const strays = incidents.filter((x) => matches(x.message, x.suspects));
  const size = (tab) => (tab === "Failures" ? found.Failures.reduce((n, c) => n + c.tests.length, strays.length) : found[tab].length);
  $("tabs").replaceChildren(...Object.keys(found).map((tab) =>
    button("button", tab === state.tab, () => show(tab), tab, el("small", number(size(tab))))));

  const chip = ([kind, n]) => button(`button.${kind}`, state.filters.has(kind), () => {
    if (!state.filters.delete(kind)) state.filters.add(kind);
    render();
  }, `${number(n)} ${kind}`);
  const card = (items, make) => items.length > 0 && el("div.card", paged(items, 100, make));
  let chips = [], view;
  if (state.tab === "Failures") {
    view = size("Failures") > 0 && el("div", paged(strays, 10, incidentCard), paged(found.Failures, 20, causeCard));
  } else if (state.tab === "Tests") {
    chips = tallyBy(found.Tests, (i) => tests[i].s, run.statuses).map(chip);
    chips.push(button("button.hint", state.slowest, () => {
      state.slowest = !state.slowest;
      render();
    }, "slowest first"));
    const rank = Object.fromEntries(run.statuses.map((status, i) => [status, i]));
    const order = state.slowest ? (a, b) => tests[b].d - tests[a].d : (a, b) => rank[tests[a].s] - rank[tests[b].s];
    const shown = found.Tests.filter((i) => passes(tests[i].s)).sort(order);
    const exact = shown.findIndex((i) => tests[i].id === $("search").value);
    if (exact > 0) shown.unshift(...shown.splice(exact, 1));
    view = card(shown, (i, nth) => testRow(i, nth === 0 && (exact >= 0 || shown.length === 1)));
  } else if (state.tab === "Findings") {
    chips = tallyBy(found.Findings, bugKind, ["open", "new", "known", "suppressed", "gone"]).map(chip);
    view = card(found.Findings.filter((f) => passes(bugKind(f))), bugRow);
  } else {
    view = card(found.Rules, ruleRow);
  }
  $("filters").replaceChildren(...chips);
  $("view").replaceChildren(view || el("p.empty", `No ${state.tab.toLowerCase()}${words.length + state.filters.size > 0 ? " match" : ""}.`));
  light?.((i) => hit[i] && (state.tab !== "Tests" || passes(tests[i].s)));
}

function show(tab) {
  state.tab = tab;
  state.filters.clear();
  render();
}

// A bar's status is an index into run.statuses, or -1 for a rerun.
const barColors = ["rerun", ...run.statuses].map((status, i) => {
  const probe = document.body.appendChild(el(`span.${status}`));
  const color = getComputedStyle(probe).getPropertyValue("--tone");
  probe.remove();
  return { color, rank: status === "rerun" ? 0.5 : run.statuses.indexOf("passed") + 1 - i };
});

const light = lanes.length === 0 ? null : timeline($("timeline"), lanes, {
  colorOf: (status) => barColors[status + 1],
  describe: (test, ms, status) => `${tests[test].id}\n${run.statuses[status] ?? "not counted in the verdict"}, ${(ms / 1000).toFixed(2)} s`,
  open(test) {
    $("search").value = tests[test].id;
    show("Tests");
  },
});

document.title = `cordon: ${run.tally}`;
$("blocked").remove();
$("verdict").className = run.ok ? "passed" : "failed";
$("verdict").append(run.verdict);
$("tally").append(run.tally);
$("facts").append(...facts.map(([name, value]) => el("div", el("dt", name), el("dd", value))));
$("notices").append(paged(notices, 8, notice));
for (const [status, n] of tallyBy(tests, (t) => t.s, run.statuses)) {
  $("shares").appendChild(el(`span.${status}`)).style.flexGrow = n;
}
$("search").oninput = render;
addEventListener("keydown", (e) => {
  if (e.key === "/" && e.target !== $("search")) {
    e.preventDefault();
    $("search").focus();
  }
});
render();
