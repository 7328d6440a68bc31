// The line to paste, and its Copy button.

import { button, el, withAttributes } from "./dom.js";

const COPIED_MS = 1500;

export function repro(line) {
  // A span for each word keeps a line from ending at a flag's hyphens.
  const words = line.split(/( )/).map((word) => (word === " " ? word : el("span", word)));
  const code = el("code", words);
  let resetting;
  const copy = button("button", copyLine, "Copy");

  // The clipboard API is missing on the plain HTTP that many CI servers use.
  function copyLine() {
    getSelection().selectAllChildren(code);
    const copied = document.execCommand("copy");
    if (copied) getSelection().removeAllRanges();
    copy.focus();
    copy.textContent = copied ? "Copied" : "Press Ctrl+C";
    clearTimeout(resetting);
    resetting = setTimeout(() => copy.replaceChildren("Copy"), COPIED_MS);
  }

  withAttributes(copy, { "aria-live": "polite", title: "Copy the line that reproduces this" });
  return el("div.repro", code, copy);
}
