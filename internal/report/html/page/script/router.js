// Going from one address to another, and back.

import { here } from "./address.js";
import { byId } from "./dom.js";
import { currentPlace, returnTo } from "./place.js";
import { matches, parseQuery } from "./query.js";

// Browsers refuse to change their history many times a second.
const SAVE_AFTER_MS = 150;

let drawView;
let saving;

function savePlace() {
  clearTimeout(saving);
  history.replaceState({ ...history.state, place: currentPlace() }, "");
}

// A new view starts at its top, or at what was searched for, with the keyboard at its heading.
function arrive() {
  const view = byId("view");
  scrollTo(0, 0);
  if (document.activeElement === document.body) view.querySelector("h2")?.focus({ preventScroll: true });
  const query = parseQuery(here().parameters.q);
  const foundByName = query && matches(query, view.querySelector(".head h2")?.textContent ?? "");
  const match = foundByName ? null : view.querySelector("pre mark");
  if (match?.getBoundingClientRect().bottom > innerHeight || match?.closest(".log")) {
    match.scrollIntoView({ block: "center" });
  }
}

function showAddress() {
  clearTimeout(saving);
  drawView();
  if (history.state?.place) returnTo(history.state.place);
  else arrive();
}

/** Shows an address. With replace, Back skips the present one. */
export function go(href, { replace = false } = {}) {
  const [from, place] = [here(), currentPlace()];
  if (replace || href === location.hash) {
    history.replaceState({ followed: history.state?.followed }, "", href);
  } else {
    savePlace();
    history.pushState({ followed: true }, "", href);
  }
  showAddress();
  // A filter or an order changes a view, but leaves the reader at the control that did it.
  const to = here();
  if (to.view === from.view && to.parameters.id === from.parameters.id) {
    returnTo({ focus: place.focus, scroll: replace ? 0 : place.scroll });
  }
}

/** Leaves a view for the one that led to it, or for fallback if the page was opened here. */
export function goBack(fallback) {
  if (history.state?.followed) {
    savePlace();
    history.back();
  } else {
    go(fallback);
  }
}

export const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

function followLink(event) {
  const anchor = event.target.closest("a[href^='#']");
  if (!anchor || !isPlainClick(event)) return;
  event.preventDefault();
  anchor.focus({ preventScroll: true });
  (anchor.classList.contains("back") ? goBack : go)(anchor.getAttribute("href"));
}

/** Calls draw now, and whenever the address changes. */
export function startRouter(draw) {
  drawView = draw;
  history.scrollRestoration = "manual";
  addEventListener("popstate", showAddress);
  addEventListener("click", followLink);
  for (const change of ["scroll", "focusin", "toggle"]) {
    const saveSoon = () => {
      clearTimeout(saving);
      saving = setTimeout(savePlace, SAVE_AFTER_MS);
    };
    addEventListener(change, saveSoon, { capture: true });
  }
  showAddress();
}
