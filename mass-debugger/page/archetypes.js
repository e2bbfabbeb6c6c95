// The archetypes, and where the bytes of one go.

import { Refusal, get, getAll, unlessMissing } from './api.js';
import { archetypeColour, nthColour } from './colours.js';
import { byId, bytes, chip, count, counted, el, marks, meter, pager, pickRow, show, swatch, table, wrappable } from './dom.js';
import { archetypeName, state, update } from './state.js';

const PAGE = 8;
const VARIANTS = 10;
let offset = 0;
let variantPage = { of: -1, offset: 0 };

/** @param {Child} content */
const number = (content) => el('td.number', {}, content);

/** @param {Archetype} it @param {boolean} on */
function row(it, on) {
  return pickRow(on, () => update({ archetype: it.id }),
    el('td', {}, swatch(archetypeColour(it)), archetypeName(it), it.warning && el('span.warn', { title: it.warning }, ' ⚠')),
    [count(it.entities), count(it.chunks), count(it.bytes_per_entity), count(it.variants)].map(number),
    number([meter(it.fill), `${Math.round(100 * it.fill)}%`.padStart(4, '\u2007')]),
    number(bytes(it.wasted_bytes)));
}

/** @param {TypeLayout} type */
function layout(type) {
  const parts = type.fields.flatMap((field, nth) => [
    { ...field, colour: nthColour(nth) },
    { name: 'padding', type: '', offset: field.offset + field.size, size: field.padding_after, colour: null },
  ]).filter((part) => part.colour || part.size > 0);
  /** @param {string} tag @param {string | null} colour @param {string} style */
  const painted = (tag, colour, style) => el(tag, { class: !colour && 'padding', style: colour ? `background:${colour};${style}` : style });
  const isWrapper = parts.length === 1 && parts[0].name === '0';
  return el('div.card', {},
    el('div.row', {}, el('span.grow', { title: type.path }, el('b', {}, wrappable(type.name)), marks(type), isWrapper && el('span.dim', {}, `(${parts[0].type})`)),
      el('span.dim.number', {}, `${bytes(type.size)}, aligned to ${type.align}`)),
    parts.length === 0 ? el('div.dim', {}, type.size > 0 ? 'An enum; Rust does not tell its offsets.' : 'No data.') : !isWrapper && [
      el('div.bytes', {}, parts.filter((it) => it.size > 0).map((it) => painted('span', it.colour, `flex:${it.size}`))),
      table(['Field', '#Offset', '#Size'], parts.map((it) => el('tr', { class: !it.colour && 'error' },
        el('td', {}, painted('span.swatch', it.colour, ''), wrappable(it.name), ' ', el('span.dim', {}, it.type)), number(it.offset), number(it.size)))),
    ]);
}

/** @param {ArchetypeDetails} it @param {TypeLayout[]} types @param {Page<Variant> | null} variants */
function details(it, types, variants) {
  const own = types.filter((type) => it.types.some(({ path }) => path === type.path)).sort((a, b) => b.size - a.size);
  const [fragments, others] = [own.filter((type) => type.kind === 'fragment'), own.filter((type) => /shared|chunk/.test(type.kind))];
  const padding = fragments.reduce((sum, type) => sum + type.padding, 0);
  const isWhole = variants?.items.length === variants?.total;
  const common = variants?.items[0]?.values.filter((value, at) => isWhole && variants.items.every((other) => other.values[at] === value)) ?? [];
  return [
    el('div.row.wrap', { style: 'margin:22px 0 8px;gap:8px' }, el('h2', {}, archetypeName(it)),
      el('span.dim.grow', {}, `up to ${counted(it.entities_per_chunk, 'entity', 'entities')} in a chunk of ${bytes(it.chunk_bytes)}`),
      el('button', { onclick: () => update({ searchIn: it, query: '' }, 'entities') }, 'List its entities')),
    el('div.row.wrap', {}, it.types.toSorted((a, b) => a.kind.length - b.kind.length || a.name.localeCompare(b.name)).map(chip)),
    el('div.row.wrap', { style: 'margin-top:4px' }, it.toggles.map((toggle) => [chip(toggle), el('span.dim', {}, `on ${count(toggle.entities)} of them`)])),
    el('p.warn', {}, it.entities === 0 ? 'It has no entities now.' : it.warning),
    el('h3', {}, `Fragments: ${it.bytes_per_entity} bytes an entity with its handle, ${padding} of them padding`),
    el('div.layouts', {}, fragments.map(layout)),
    variants?.items[0]?.values.length ? [
      el('h3', {}, counted(variants.total, 'variant'), ' by shared values'),
      common.map((value) => el('div.code.dim', {}, value)),
      variants.total > 1 && table(['Values that differ', '#Entities', '#Chunks'], variants.items.map((variant) => el('tr', {},
        el('td.code', {}, variant.values.filter((value) => !common.includes(value)).join(', ') || 'none'),
        number(count(variant.entities)), number(count(variant.chunks))))),
      pager(variants, VARIANTS, (next) => { variantPage = { of: it.id, offset: next }; update({}); }),
    ] : null,
    others.length > 0 && [el('h3', {}, 'Shared and chunk fragments'), el('div.layouts', {}, others.map(layout))],
  ];
}

export async function refresh() {
  /** @type {[Archetype[], TypeLayout[]]} */
  const [all, types] = await Promise.all([getAll('archetypes'), getAll('types')]);
  all.sort((a, b) => b.entities - a.entities || a.id - b.id);
  state.archetype ??= all.at(0)?.id ?? null;
  /** @type {ArchetypeDetails | null} */
  const chosen = state.archetype === null ? null : await get(`archetypes/${state.archetype}`).catch((problem) => {
    // The program has put another world in its place.
    if (problem instanceof Refusal && problem.status < 500) state.archetype = null;
    throw problem;
  });
  if (chosen && all.every((it) => it.id !== chosen.id)) all.push(chosen);
  offset = Math.min(offset, PAGE * Math.floor(Math.max(all.length - 1, 0) / PAGE));
  const variants = chosen && await unlessMissing(get(`archetypes/${chosen.id}/variants`, {
    limit: VARIANTS, offset: variantPage.of === chosen.id ? variantPage.offset : 0,
  }));
  const page = { total: all.length, offset, items: all.slice(offset, offset + PAGE) };
  const sum = (/** @type {(it: Archetype) => number} */ read) => all.reduce((total, it) => total + read(it), 0);
  const used = sum((it) => it.entities * it.bytes_per_entity);
  show(byId('view-archetypes', HTMLElement), !chosen ? el('p.empty', {}, 'The world has no entities yet.') : [
    el('div.row', {},
      el('span.dim.grow', {}, `${counted(all.length, 'archetype')} in ${counted(sum((it) => it.chunks), 'chunk')}: ${bytes(used)} in use, ${bytes(sum((it) => it.wasted_bytes))} wasted`),
      el('a', { href: 'api/archetypes/text', target: '_blank' }, 'As text')),
    table(['Archetype', '#Entities', '#Chunks', '#Bytes each', '#Variants', '#Fill', '#Waste'], page.items.map((it) => row(it, it.id === chosen.id))),
    el('div', {}, pager(page, PAGE, (next) => { offset = next; update({}); })),
    details(chosen, types, variants ?? null),
  ]);
}
