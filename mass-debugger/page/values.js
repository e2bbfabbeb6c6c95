// The values of an entity's types, and their editing.

import { Refusal, get } from './api.js';
import { el, link, marks, wrappable } from './dom.js';
import { act, state, update } from './state.js';

const MOST_PARTS = 200;
/** The paths of the types that are shown part by part. @type {Set<string>} */
const unfolded = new Set();

/** The parts of each unfolded type, or why it has none. @typedef {Map<string, Page<Part> | string>} Parts */

/** @param {string} entity */
export const handleLink = (entity) => link(entity, () => update({ entity }));

/** @param {Entity} entity @returns {Promise<Parts>} */
export async function getParts({ entity, types }) {
  const wanted = types.filter((type) => state.status?.paused && unfolded.has(type.path));
  const refused = (/** @type {Error} */ problem) => (problem instanceof Refusal && problem.status < 500 ? problem.message : Promise.reject(problem));
  const all = await Promise.all(wanted.map((type) => get(`entities/${entity}/parts`, { type: type.path, limit: MOST_PARTS }).catch(refused)));
  return new Map(wanted.map((type, at) => [type.path, all[at]]));
}

/** @param {string} entity @param {TypeValue} type @param {string} field A name, or the path of a part. @param {string} input @param {string} hint */
function editor(entity, type, field, input, hint) {
  const readonly = !state.status?.paused;
  /** @param {Event & { target: HTMLInputElement }} event */
  const onchange = ({ target: { value } }) => value !== input && act(`entities/${entity}/field`, { type: type.path, field, value });
  /** @param {KeyboardEvent & { target: HTMLInputElement }} event */
  const onkeydown = (event) => {
    if (readonly) return;
    if (event.key === 'Escape') event.target.value = input;
    if (event.key === 'Enter' || event.key === 'Escape') event.target.blur();
  };
  return el('input', {
    value: input, readonly, onchange, onkeydown, spellcheck: 'false', 'aria-label': type.name + field.replace(/^(?=[^/])/, '.'),
    'data-key': `${entity} ${type.path} ${field}`, title: readonly ? `${hint}: pause to edit` : hint,
  });
}

/** @param {string} entity @param {TypeValue} type @param {Field} field */
function fieldValue(entity, type, { name, type: of, text, input }) {
  if (input === null) return el('span.code', { title: of }, text ?? el('span.dim', {}, `${of} has no Debug`));
  if (!state.status?.paused && /\bEntity\b/.test(of) && input !== 'None') return el('span.code', {}, handleLink(input));
  return editor(entity, type, name, input, of);
}

/** @param {string} entity @param {TypeValue} type @param {Page<Part>} parts */
function partRows(entity, type, { items, total }) {
  const rows = items.map(({ path, input }) => {
    const keys = path.split('/');
    const name = path ? keys[keys.length - 1].replaceAll('~1', '/').replaceAll('~0', '~') : 'whole';
    return el('div.field', {}, el('span.dim', { title: path, style: `padding-left:${8 * (keys.length - 1)}px` }, name),
      input === null ? el('span.code.dim', {}, 'too long to show') : editor(entity, type, path, input, 'JSON, or plain text'));
  });
  return [rows, total > items.length && el('div.dim', {}, `and ${total - items.length} more parts`)];
}

/** @param {string} entity @param {TypeValue} type @param {Parts} allParts */
export function typeValue(entity, type, allParts) {
  const [fields, parts] = [type.fields ?? [], allParts.get(type.path)];
  const name = el('b', { title: type.path }, wrappable(type.variant ? `${type.name}::${type.variant}` : type.name));
  const isNested = !type.kind.startsWith('const') && (Boolean(type.variant) || fields.some((field) => field.input === null));
  if (!isNested && fields.length === 1 && fields[0].name === '0' && type.name.length < 16 && type.marks.length === 0) {
    return el('div.value.field', {}, name, fieldValue(entity, type, fields[0]));
  }
  const fold = () => { void (unfolded.delete(type.path) || unfolded.add(type.path)); update({}); };
  return el('div.value', {},
    el('div.row', {}, el('span.grow', {}, name, marks(type)),
      isNested && state.status?.paused && el('button.link', { onclick: fold, 'aria-label': `Edit ${type.name}` }, parts ? 'Done' : 'Edit')),
    typeof parts === 'object' ? partRows(entity, type, parts) : [
      fields.map((field) => el('div.field', {}, el('span.dim', { title: field.name }, field.name), fieldValue(entity, type, field))),
      parts && el('div.warn', {}, parts),
    ]);
}
