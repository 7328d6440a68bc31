// How numbers and long names are written.

import { el } from "./dom.js";

const numberFormat = new Intl.NumberFormat("en-US");

export const number = (n) => numberFormat.format(n);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const seconds = (s) => `${s.toFixed(2)}s`;
/** Says how often a test ran, if more than once. */
export const timesRun = ({ runs, n }) => (runs > 1 ? count(runs, "run") : n && count(n, "attempt"));
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const LONG_WORD = /(\S{25,})/; // A shorter one fits on a phone's line.
const BETWEEN_PARTS = /(?<=::|[/,_=])(?![_/])|(?<=\w)(?=[[(<@]|\.[A-Z])/;

/** Lets a line end between the parts of a long name or path, and not only at spaces. */
export function breakable(text) {
  const withBreaks = (word) => word.split(BETWEEN_PARTS).map((part, i) => [i > 0 && el("wbr"), part]);
  return text.split(LONG_WORD).map((piece, i) => (i % 2 ? withBreaks(piece) : piece));
}

/** Returns what text adds to a line that the reader has just seen. */
export function beyond(said, text = "") {
  if (text === said) return "";
  const separator = [", ", "; ", "\n"].find((each) => said && text.startsWith(said + each));
  return separator ? text.slice(said.length + separator.length) : text;
}
