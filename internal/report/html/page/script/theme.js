// The switch between light and dark. Until it is used, the page follows the system.

import { byId } from "./dom.js";

const THEME_KEY = "cordon-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let repaint;

/** Names the one function that has to paint again, since style sheets don't reach a canvas. */
export function onThemeChange(paint) {
  repaint = paint;
}

// A browser may deny a page its storage. The choice then lasts until the page is left.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function startTheme() {
  let chosen = withStorage((storage) => storage.getItem(THEME_KEY));
  const other = () => ((chosen ? chosen === "dark" : systemIsDark.matches) ? "light" : "dark");
  const control = byId("theme");

  function apply() {
    document.documentElement.dataset.theme = chosen ?? "";
    control.title = control.ariaLabel = `Switch to the ${other()} theme`;
    repaint?.();
  }

  control.onclick = () => {
    chosen = other();
    withStorage((storage) => storage.setItem(THEME_KEY, chosen));
    apply();
  };
  systemIsDark.onchange = apply;
  apply();
}
