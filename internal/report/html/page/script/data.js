// The run, as the types in overview.go and test.go describe it. Its parts name each other by index.

export const { run, tests } = JSON.parse(document.getElementById("data").textContent);
export const { facts = [], problems = [], notices = [], causes = [], incidents = [], flaky = [] } = run;
export const { warnings = [], known = [], bugs = [], rules = [], lanes = [], templates = [], kernelTally = [] } = run;

export const testIndex = (id) => tests.findIndex((test) => test.id === id);

export const isRed = (status) => ["failed", "crashed", "timeout", "error"].includes(status);

/** Returns those of some causes, findings or known failures that have the test. */
export const having = (groups, index) => groups.filter((group) => group.tests?.includes(index));

/** Returns [kind, count] for each of kinds that some item has. An item may have several. */
export function tally(items, kindsOf, kinds) {
  const counts = new Map(kinds.map((kind) => [kind, 0]));
  for (const item of items) {
    for (const kind of kindsOf(item)) counts.set(kind, counts.get(kind) + 1);
  }
  return [...counts].filter(([, n]) => n > 0);
}
