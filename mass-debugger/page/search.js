// The list of entities, and the search in it.

import { Refusal, get, getAll } from './api.js';
import { archetypeColour } from './colours.js';
import { byId, counted, el, link, pager, pickRow, show, swatch, table } from './dom.js';
import { archetypeName, state, update } from './state.js';

const PAGE = 50;
const input = byId('search', HTMLInputElement);
const found = byId('found', HTMLElement);
let page = { of: '', offset: 0 };
/** @type {string[]} */
let names = [];

/** Offers to complete the last word. */
function suggest() {
  const [, before] = /^(.*?[-!]?)[^\s,!-]*$/s.exec(input.value) ?? ['', ''];
  show(byId('type-names', HTMLElement), names.map((name) => el('option', { value: before + name })));
}

const scope = () => state.searchIn && el('span.chip', {}, `in ${archetypeName(state.searchIn)} `, link('×', () => update({ searchIn: null })));

export async function refresh() {
  if (input.value !== state.query) input.value = state.query;
  const query = { q: state.query, archetype: state.searchIn?.id };
  if (page.of !== JSON.stringify(query)) page = { of: JSON.stringify(query), offset: 0 };
  /** @type {Page<Found>} */
  let result;
  try {
    result = await get('entities', { ...query, offset: page.offset, limit: PAGE });
  } catch (problem) {
    if (!(problem instanceof Refusal && problem.status < 500)) throw problem;
    show(found, el('div.row.dim', {}, scope()), el('p.empty', {}, problem.message));
    return;
  }
  show(found,
    el('div.row.dim', {}, counted(result.total, 'entity', 'entities'),
      scope(),
      el('span.grow'), pager(result, PAGE, (offset) => { page.offset = offset; update({}); })),
    table(['Handle', 'Archetype', '#x', '#y'], result.items.map(({ entity, archetype, position }) =>
      pickRow(entity === state.entity, () => update({ entity }),
        el('td.code', {}, entity),
        el('td', {}, swatch(archetypeColour(archetype)), archetypeName(archetype)),
        [0, 1].map((axis) => el('td.number', {}, position?.[axis].toFixed(2)))))));
}

input.oninput = () => {
  suggest();
  update({ query: input.value });
};
input.onfocus = async () => {
  /** @type {TypeLayout[]} */
  const types = await getAll('types').catch(() => []);
  names = types.map((type) => type.name).sort();
  suggest();
};
