// The panel of the selected entity.

import { get, getAll, unlessMissing } from './api.js';
import { byId, chip, count, el, hindrance, link, pager, show } from './dom.js';
import { act, archetypeName, state, update } from './state.js';
import { getParts, handleLink, typeValue } from './values.js';

const panel = byId('entity', HTMLElement);
const SOURCES = 50;
/** @type {'Values' | 'Processors'} */
let tab = 'Values';
let sources = { of: '', offset: 0 };

/** @param {string} title @param {Child[]} items */
const section = (title, items) => el('div', {}, items.length > 0 && [el('h3', {}, title), items]);

/** @param {Entity} entity @param {import('./values.js').Parts} parts */
function values({ entity, types, relations, notes, signals }, parts) {
  // What can be read at a glance comes before what cannot.
  const rank = (/** @type {TypeValue} */ it) => (/^(Transform|Position)$/.test(it.name) ? 0 : !it.variant && it.fields?.every((field) => field.input !== null) ? 1 : 2);
  const sorted = types.toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
  const of = (/** @type {RegExp} */ kind) => sorted.filter((it) => kind.test(it.kind));
  const shown = (/** @type {RegExp} */ kind) => of(kind).map((type) => typeValue(entity, type, parts));
  const note = (/** @type {Entity['notes'][0]} */ it) => el('div.field', {}, el('span.dim', {}, it.category), el('span.code', {}, it.text));
  const turn = (/** @type {number} */ offset) => { sources = { of: entity, offset }; update({}); };
  return [
    section('Active states', notes.filter((it) => it.category === 'states').map((it) => el('div.code.runs', {}, it.text))),
    section('Notes', notes.filter((it) => it.category !== 'states').map(note)),
    section('Tags', of(/tag/).length > 0 ? [el('div.row.wrap', {}, of(/tag/).map(chip))] : []),
    section('Recent signals', signals.slice(0, 6).map((it) => note({ category: `frame ${count(it.frame)}`, text: it.text }))),
    section('Relations', relations.map((it) => el('div.value', {}, el('b', {}, it.name),
      it.target && el('div.field', {}, el('span.dim', {}, 'target'), el('span.code', {}, handleLink(it.target))),
      it.sources.total > 0 && el('div.field', {}, el('span.dim', {}, 'sources'), el('span.code', {}, it.sources.items.map((source) => [handleLink(source), ' ']))),
      it.sources.total > 0 && pager(it.sources, SOURCES, turn)))),
    section(state.status?.paused ? 'Fragments · type to edit' : 'Fragments · pause to edit', shown(/^fragment/)),
    section('Shared values', shown(/shared/)),
    section('Chunk fragments', shown(/chunk/)),
  ];
}

/** @param {Verdict[]} verdicts */
function processors(verdicts) {
  const titles = { skips: 'Do not match it, or do not run', waits: 'Match it, and run when something happens', runs: 'Match it, and run in every frame' };
  return Object.entries(titles).map(([verdict, title]) => section(title, verdicts.filter((it) => it.verdict === verdict).map((it) =>
    el('div.item', {}, el('span', { class: verdict }, '● '), link(it.name, () => update({ processor: it.id }, 'processors')),
      it.reasons.map((reason) => el('div.dim', {}, hindrance(reason)))))));
}

/** @param {string} handle @param {Child[]} buttons */
const heading = (handle, ...buttons) => el('div.row', {}, el('h2.grow', {}, `Entity ${handle}`), buttons,
  el('button', { title: 'Deselect (Esc)', 'aria-label': 'Deselect', onclick: () => update({ entity: null }) }, '×'));

export async function refresh() {
  const handle = state.entity;
  if (handle === null) {
    show(panel, el('p.empty', {}, 'Click an entity, or ', el('a', { href: '#entities' }, 'search for one'), '.', el('br'),
      'Drag to pan, and scroll to zoom.', el('br'), 'Space pauses, and the full stop steps.'));
    return;
  }
  const past = location.hash.length < 2 || location.hash === '#world' ? state.moment : null;
  const entry = past?.entries.find((it) => it.entity === handle);
  if (past && entry) {
    const lines = (/** @type {string[]} */ texts) => texts.map((text) => el('div.item.code', {}, text));
    show(panel, heading(handle), el('p.warn', {}, `As it was after frame ${count(past.frame)}`),
      section('Events', lines(entry.events)),
      section('Notes', lines(entry.shapes.filter((it) => it.kind === 'note').map((it) => `${it.category}: ${it.text}`))),
      section('Values', lines(entry.values)));
    return;
  }

  /** @type {[Entity | null, Verdict[] | null]} */
  const [entity, verdicts] = await Promise.all([
    unlessMissing(get(`entities/${handle}`, { limit: SOURCES, offset: sources.of === handle ? sources.offset : 0 })),
    tab === 'Processors' ? unlessMissing(getAll(`entities/${handle}/processors`)) : null,
  ]);
  if (!entity) {
    show(panel, heading(handle), el('p.empty', {}, 'It is no longer alive.'));
    return;
  }
  const parts = await getParts(entity);
  if (state.entity !== handle) return;
  const { position, height, archetype } = entity;
  const isLogged = state.status?.logged.includes(handle);
  show(panel,
    heading(handle,
      el('button', { disabled: !position, title: 'Show it in the world view', onclick: () => update({ goTo: position && [...position, height ?? NaN] }, 'world') }, 'Locate'),
      el('button', {
        class: isLogged && 'on', title: 'Record it in the visual log',
        onclick: () => act(`entities/${handle}/log`, { enabled: !isLogged }),
      }, isLogged ? 'Recording' : 'Record')),
    el('p.warn', {}, past && `It was not recorded in frame ${count(past.frame)}. This is how it is now.`),
    link(archetypeName(archetype), () => update({ archetype: archetype.id }, 'archetypes')),
    el('div.tabs', {}, /** @type {const} */ (['Values', 'Processors']).map((name) =>
      el('button', { class: name === tab && 'on', onclick: () => { tab = name; update({}); } }, name))),
    verdicts ? processors(verdicts) : values(entity, parts));
}
