// How numbers and long names are written.

import { el } from "./dom.js";

const numberFormat = new Intl.NumberFormat("en-US");

export const number = (n) => numberFormat.format(n);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const seconds = (s) => `${s.toFixed(2)}s`;
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Lets a line end between the parts of a name or a path, and not only at spaces. */
export function breakable(text) {
  return text.split(/(?<=::|[/,_=])(?![_/\s])|(?<=\w)(?=[[(<@]|\.[A-Z])/).map((part, i) => [i > 0 && el("wbr"), part]);
}

/** Returns what text adds to a line that the reader has just seen. */
export function beyond(said, text = "") {
  if (text === said) return "";
  const separator = [", ", "; ", "\n"].find((each) => said && text.startsWith(said + each));
  return separator ? text.slice(said.length + separator.length) : text;
}
