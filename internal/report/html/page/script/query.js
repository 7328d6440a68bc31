// What was searched for: whether a text has it, and where.

import { here } from "./address.js";
import { el } from "./dom.js";
import { breakable } from "./text.js";

// Characters shown on each side of a match.
const BEFORE_MATCH = 40;
const AFTER_MATCH = 120;
// More would only slow the page down.
const MAX_MARKS = 300;

/** Returns patterns for each word of a search, for any of them, and for all of them as typed. */
export function parseQuery(text = "") {
  const words = text.match(/\S+/g)?.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (!words) return undefined;
  // Beside longer words, one such as "of" would be marked all over the page.
  const telling = words.filter((word) => word.length > 2);
  return {
    text: text.trim(),
    words: words.map((word) => new RegExp(word, "i")),
    any: new RegExp((telling.length > 0 ? telling : words).join("|"), "i"),
    phrase: new RegExp(words.join("\\s+"), "i"),
  };
}

/** Reports whether the text has each word. */
export const matches = (query, text) => query.words.every((word) => word.test(text));

/** Returns the part of a line of text that has the pattern's first match. */
export function excerpt(text, pattern) {
  const at = text.search(pattern);
  const lineStart = text.lastIndexOf("\n", at) + 1;
  const start = Math.max(lineStart, at - BEFORE_MATCH);
  const [line] = text.slice(start, at + AFTER_MATCH).split("\n");
  return (start > lineStart ? "…" : "") + line.trim();
}

/** Returns text with the present search marked in it: the whole phrase if it has that, or else the words. */
export function marked(text, write = (part) => part) {
  const query = parseQuery(here().parameters.q);
  if (!query) return write(text);
  const pattern = query.phrase.test(text) ? query.phrase : query.any;
  const parts = text.split(new RegExp(`(${pattern.source})`, "i"));
  const shown = parts.slice(0, 2 * MAX_MARKS).map((part, i) => (i % 2 ? el("mark", write(part)) : write(part)));
  return [shown, parts.slice(2 * MAX_MARKS).join("")];
}

/** Returns a name or a title, marked and ready to wrap. */
export const markedName = (text) => marked(text, breakable);

export function isSought(text) {
  return Boolean(parseQuery(here().parameters.q)?.any.test(text));
}
