// A row of a list, which opens when it is clicked anywhere, and whose name can still be selected.

import { el, withAttributes } from "./dom.js";
import { isPlainClick } from "./router.js";

// How long a click on a name waits to see whether it is half of a double click.
const DOUBLE_CLICK_MS = 300;
const MIDDLE_BUTTON = 1;

let opening;

// Text inside a link can't be selected, so the name lies over the row's link and hands clicks on to it.
function makeSelectable(name, anchor) {
  const openInNewTab = () => open(anchor.href, "_blank", "noopener");
  name.onmousedown = (event) => {
    clearTimeout(opening);
    if (event.button === MIDDLE_BUTTON) event.preventDefault(); // or the browser starts to scroll
  };
  name.onauxclick = (event) => {
    if (event.button === MIDDLE_BUTTON) openInNewTab();
  };
  name.ondblclick = () => getSelection().selectAllChildren(name);
  name.onclick = (event) => {
    if (event.detail > 1 || !getSelection().isCollapsed) return;
    if (!isPlainClick(event)) openInNewTab();
    else if (event.pointerType === "touch") anchor.click();
    else opening = setTimeout(() => anchor.isConnected && anchor.click(), DOUBLE_CLICK_MS);
  };
}

/** Makes a row of a badge, a name with lines below it, and something at its far end. */
export function row({ href, lead, name, below, end }) {
  const anchor = withAttributes(el("a.cover"), { href, "aria-label": name.textContent });
  name.classList.add("name");
  makeSelectable(name, anchor);
  return el("div.row", anchor, el("div.lead", lead), el("div.main", name, below), el("div.end", end));
}
