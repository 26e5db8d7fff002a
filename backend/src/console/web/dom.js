// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

const SVG = "http://www.w3.org/2000/svg";

/** `tag` may carry classes, as in "td.number". Children that are false, null or absent are left out. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const isDrawn = name === "svg" || name === "polyline";
  const element = isDrawn ? document.createElementNS(SVG, name) : document.createElement(name);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [attribute, value] of Object.entries(attributes ?? {})) {
    if (isShown(value)) element.setAttribute(attribute, value);
  }
  for (const child of children.flat(Infinity).filter(isShown)) element.append(child);
  return element;
}

function isShown(value) {
  return value !== false && value !== null && value !== undefined && value !== "";
}

/** Makes `old` hold what `fresh` does, touching only what differs, so focus and scrolling survive. */
export function patch(old, fresh) {
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  const byKey = new Map(olds.filter(keyOf).map((node) => [keyOf(node), node]));
  const unkeyed = olds.filter((node) => !keyOf(node));
  const wanted = freshes.map((node) => {
    const key = keyOf(node);
    const twin = key ? byKey.get(key) : unkeyed.shift();
    byKey.delete(key);
    return twin?.nodeName === node.nodeName ? update(twin, node) : node;
  });

  const kept = new Set(wanted);
  for (const node of olds) if (!kept.has(node)) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
}

function keyOf(node) {
  return node.dataset?.key;
}

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  const isRefilled = old.nodeName === "INPUT" && old.defaultValue !== fresh.defaultValue;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (isRefilled) old.value = fresh.value;
  patch(old, fresh);
  return old;
}
