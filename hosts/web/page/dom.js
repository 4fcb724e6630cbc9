// Builds shadow trees in ways that a strict Content-Security-Policy allows.

/** @template {keyof HTMLElementTagNameMap} Tag @param {Node} parent @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties] */
export function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** @param {HTMLElement} element @param {string} css */
export function attachStyledShadow(element, css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  return Object.assign(element.attachShadow({ mode: "open" }), { adoptedStyleSheets: [sheet] });
}
