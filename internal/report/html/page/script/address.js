// Each view has an address, such as #tests?show=failed or #test?id=graph_test::Graph.Color.

/** Returns the address of a view. Parameters with no value are left out. */
export function address(view, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  // These are legal in an address, and are in most tests' ids.
  const readable = query.replace(/%(3A|2F|40|2C)/g, decodeURIComponent);
  return `#${view}${readable && `?${readable}`}`;
}

/** Returns the view that the browser's address names, and its parameters. */
export function here() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { view: view || "summary", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Returns the present address, with some parameters changed. */
export function hereWith(changes) {
  const { view, parameters } = here();
  return address(view, { ...parameters, ...changes });
}

/** Returns the address of one test, finding or the like. What was searched for is marked there too. */
export const addressOf = (view, id) => address(view, { id, q: here().parameters.q });
