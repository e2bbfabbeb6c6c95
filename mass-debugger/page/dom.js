// Building and updating the page. Strings only ever become text nodes and attribute values, so
// nothing from the user's world is read as markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

const HANDLERS = ['onclick', 'onchange', 'onkeydown'];

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === null || child === undefined || child === false) return [];
  return [child instanceof Node ? child : document.createTextNode(String(child))];
}

/** @param {HTMLElement | SVGElement} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Reflect.set(element, name, value);
    else if (name === 'style') element.style.cssText = String(value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/** @param {string} tag With any classes, as in `td.number`. @param {Attributes} attributes @param {Child[]} children */
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  const all = [...classes, attributes.class].filter(Boolean).join(' ');
  return fill(document.createElement(name), { ...attributes, class: all || undefined }, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @template {HTMLElement} T @param {string} id @param {new () => T} type @returns {T} */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/** The field that holds what the user has typed and not yet set. @type {EventTarget | null} */
let typedIn = null;
addEventListener('input', (event) => { typedIn = event.target; });
addEventListener('focusout', () => { typedIn = null; });

/** @param {HTMLElement | SVGElement} old @param {HTMLElement | SVGElement} next */
function patch(old, next) {
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) Reflect.set(old, name, Reflect.get(next, name));
  if (old instanceof HTMLInputElement && (old !== typedIn || old.readOnly) && old.value !== old.defaultValue) old.value = old.defaultValue;
  show(old, [...next.childNodes]);
}

/**
 * Makes these the children of `parent`. Elements are changed in place, so that a click, the focus
 * and what is being typed all survive a refresh.
 * @param {Element} parent @param {Child[]} children
 */
export function show(parent, ...children) {
  const wanted = nodes(children);
  wanted.forEach((next, at) => {
    const old = parent.childNodes[at];
    const isElement = (/** @type {Node} */ node) => node instanceof HTMLElement || node instanceof SVGElement;
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (!isElement(old) || !isElement(next)) {
      if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    } else if (old.dataset.key !== next.dataset.key) old.replaceWith(next);
    else patch(old, next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {number} number */
export const count = (number) => number.toLocaleString('en');

/** @param {number} number @param {string} one @param {string} [many] */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} number */
export const rounded = (number) => String(Number(number.toPrecision(Math.abs(number) < 1000 ? 3 : 6)));

/** @param {number} ms */
export const duration = (ms) => (ms < 0.1 ? `${(ms * 1000).toFixed(ms < 0.01 ? 1 : 0)} µs` : `${ms.toFixed(2)} ms`);

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${rounded(size / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

/** The largest of 1, 2 and 5 times a power of ten that is at most `most`. @param {number} most */
export function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((it) => it * power <= most) ?? 1);
}

/** @param {string} colour */
export const swatch = (colour) => el('span.swatch', { style: `background:${colour}` });

/** @param {number} share From 0 to 1. */
export const meter = (share) => el('span.meter', {}, el('span', { style: `width:${(100 * share).toFixed(1)}%` }));

/** @param {Child} label @param {() => unknown} onclick */
export const link = (label, onclick) => el('button.link', { onclick }, label);

/** Why a processor does not run. What stands between backticks is a parameter. @param {string} text */
export const hindrance = (text) => text.replace(/(which|that|;) `/, '$1 its parameter `').split('`').map((part, nth) => (nth % 2 ? el('code', {}, part) : part));

/** Lets a long name wrap between its parts. @param {string} name */
export const wrappable = (name) => name.split(/(?<=[_<,.]|::)/).map((part) => [part, el('wbr')]);

const MARKS = {
  toggle: 'A bit for each entity, and no part of its archetype',
  tracked: 'Its changes are known for each entity',
  cosmetic: 'No part of the checksum, and may differ between players',
};

/** @param {TypeName} type */
export const marks = (type) => type.marks.map((mark) => el('span.mark', { title: MARKS[mark] }, mark));

/** @param {TypeName} type */
export function chip(type) {
  const look = ['tag', 'shared', 'chunk'].find((word) => type.kind.includes(word));
  return el('span.chip', { class: look, title: `${type.kind} ${type.path}` }, wrappable(type.name), marks(type));
}

/** @param {string[]} columns A leading `#` marks numbers. @param {Child} rows */
export function table(columns, rows) {
  const heads = columns.map((name) => el(name.startsWith('#') ? 'th.number' : 'th', {}, name.replace(/^#/, '')));
  return el('table', {}, el('thead', {}, el('tr', {}, heads)), el('tbody', {}, rows));
}

/** A row that the mouse or the keyboard picks. @param {boolean} on @param {() => unknown} pick @param {Child[]} cells */
export function pickRow(on, pick, ...cells) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => void (event.key === 'Enter' && pick());
  return el('tr.pick', { class: on && 'on', tabindex: 0, onclick: pick, onkeydown }, cells);
}

/** @param {Page<unknown>} page @param {number} size @param {(offset: number) => unknown} turn */
export function pager({ total, offset, items }, size, turn) {
  if (offset === 0 && total <= size) return null;
  return el('div.row.pager', {},
    el('span.dim', {}, `${count(Math.min(offset + 1, total))}–${count(Math.min(offset + items.length, total))} of ${count(total)}`),
    el('button', { disabled: offset === 0, onclick: () => turn(Math.max(0, offset - size)) }, 'Previous'),
    el('button', { disabled: offset + size >= total, onclick: () => turn(offset + size) }, 'Next'));
}
