// The run's text reaches the page only through el, as text nodes.

export const byId = (id) => document.getElementById(id);

/** Makes an element from "tag.class.class". Children may be nested in arrays, and falsy ones are left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(" ");
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Sets those of the attributes that have a value, and returns the node. */
export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value) node.setAttribute(name, value);
  }
  return node;
}

export const link = (href, ...children) => withAttributes(el("a", children), { href });

export const button = (name, onclick, ...children) => Object.assign(el(name, children), { type: "button", onclick });

/** Makes a link of what a user wrote as one, but only if it leads to the web. */
export function webLink(text) {
  return /^https?:\/\//.test(text) ? withAttributes(link(text, text), { rel: "noreferrer" }) : text;
}
