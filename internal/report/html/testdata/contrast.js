// Finds text that is too faint for WCAG 2's level AA. Large text is held to the same ratio as small.

const LEAST_RATIO = 4.5;
const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** Returns the relative luminance of some colours, painted one over the other. */
function luminance(colors) {
  for (const color of ["white", ...colors]) {
    pen.fillStyle = color;
    pen.fillRect(0, 0, 1, 1);
  }
  const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data]
    .map((byte) => byte / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const backgrounds = (node) =>
  node ? [...backgrounds(node.parentElement), getComputedStyle(node).backgroundColor] : [];

function contrast(node) {
  const behind = backgrounds(node);
  const { color } = getComputedStyle(node, node.placeholder ? "::placeholder" : null);
  const [ground, text] = [luminance(behind), luminance([...behind, color])];
  return (Math.max(ground, text) + 0.05) / (Math.min(ground, text) + 0.05);
}

const hasText = (node) => node.placeholder || [...node.childNodes].some((child) => child.data?.trim());

// biome-ignore lint/correctness/noUnusedVariables: page_test.go calls it.
function faintTexts() {
  return [...document.body.querySelectorAll(":not(script)")]
    .filter((node) => hasText(node) && contrast(node) < LEAST_RATIO)
    .map((node) => `${contrast(node).toFixed(2)} in ${node.outerHTML.slice(0, 80)}`)
    .join("\n");
}
