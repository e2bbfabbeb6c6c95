// The colours of things, and of each entity in the world view.

import { count, el, rounded, swatch, wrappable } from './dom.js';
import { archetypeName } from './state.js';

const PALETTE = ['#5cb3ff', '#ffb454', '#5fd38d', '#ff7b9c', '#b794ff', '#4fd8d0', '#e8e15c', '#ff8657', '#a3c76d', '#e58cf0', '#9fb6ff', '#d2a679'];
const GREY = '#4a5568';
const LEVELS = new Map([['High', '#ff7b72'], ['Medium', '#ffd24d'], ['Low', '#5fd38d'], ['Off', '#4a78b5']]);
const STOPS = [[94, 86, 232], [48, 160, 250], [58, 216, 170], [214, 232, 70], [255, 140, 60]];
const RAMP = Array.from({ length: 48 }, (_, step) => {
  const along = (step / 47.001) * (STOPS.length - 1);
  const [from, to] = STOPS.slice(Math.floor(along));
  return `#${from.map((it, at) => Math.round(it + (to[at] - it) * (along % 1)).toString(16).padStart(2, '0')).join('')}`;
});

/** @param {number} nth */
export const nthColour = (nth) => PALETTE[nth % PALETTE.length];

/** @type {Map<number, string>} */
const archetypeColours = new Map();

/** No two archetypes have one colour, and those that are asked for first differ the most. @param {ArchetypeBrief} archetype */
export function archetypeColour({ id }) {
  const nth = archetypeColours.size;
  // Past the palette, steps of the golden angle round the hues, in three shades.
  const channel = (/** @type {number} */ third) => Math.round([190, 120, 155][nth % 3] + 62 * Math.cos(2.39996 * nth + 2.0944 * third));
  if (!archetypeColours.has(id)) archetypeColours.set(id, PALETTE[nth] ?? `#${[0, 1, 2].map((it) => channel(it).toString(16)).join('')}`);
  return archetypeColours.get(id) ?? GREY;
}

/** @typedef {{ by: 'archetype', toggles: string[] } | { by: 'tag', name: string } | { by: 'lod', name: string }} Classing */
/** @typedef {Classing | { by: 'field', type: string, field: string, name: string }} Colouring */
/** @typedef {{ palette: string[], indexes: Uint8Array | Uint16Array, legend: Child }} Colours */

/** The level and the kind that a tag such as `High<VisualLod>` stands for. @param {string} tag */
export function lodOf(tag) {
  const [, level, kind] = /^(High|Medium|Low|Off)<(.+)>$/.exec(tag) ?? [];
  return kind ? { level, kind } : null;
}

/** @param {string} colour @param {string} label @param {number} entities */
const legendRow = (colour, label, entities) =>
  el('div.row', {}, el('span.grow', {}, swatch(colour), wrappable(label)), el('span.dim.number', {}, count(entities)));

/** @param {ArchetypeBrief} archetype @param {Classing} colouring @returns {[label: string, colour: string, rank: number]} */
function classOf(archetype, colouring) {
  if (colouring.by === 'tag') {
    const has = archetype.tags.includes(colouring.name);
    return has ? [colouring.name, PALETTE[1], 0] : [`not ${colouring.name}`, GREY, 1];
  }
  if (colouring.by === 'lod') {
    const level = archetype.tags.map(lodOf).find((it) => it?.kind === colouring.name)?.level ?? 'none';
    return [level, LEVELS.get(level) ?? GREY, [...LEVELS.keys(), 'none'].indexOf(level)];
  }
  const tags = archetype.tags.filter((tag) => !colouring.toggles.includes(tag));
  return [archetypeName({ ...archetype, tags }), archetypeColour(archetype), archetype.id];
}

/** @param {Places} places @param {Classing} colouring @returns {Colours} */
function byArchetype(places, colouring) {
  places.archetypes.toSorted((a, b) => b.entities - a.entities).forEach(archetypeColour);
  const indexes = new Uint16Array(places.count);
  /** @type {string[]} */
  const palette = [];
  /** @type {Map<number, { label: string, colour: string, entities: number }>} */
  const classes = new Map();
  let start = 0;
  for (const archetype of places.archetypes) {
    const [label, colour, rank] = classOf(archetype, colouring);
    indexes.fill(palette.push(colour) - 1, start, start += archetype.entities);
    classes.set(rank, { label, colour, entities: (classes.get(rank)?.entities ?? 0) + archetype.entities });
  }
  const least = [...classes.values()].map((it) => it.entities).sort((a, b) => b - a)[7] ?? 0;
  const shown = [...classes].sort((a, b) => a[0] - b[0]).filter(([, it]) => it.entities >= least).slice(0, 8);
  const rows = shown.map(([, it]) => legendRow(it.colour, it.label, it.entities));
  const others = classes.size - shown.length;
  return { palette, indexes, legend: [rows, others > 0 && el('div.dim', {}, `and ${others} smaller`)] };
}

/** A few whole numbers each get a colour. @param {Float32Array} values @param {number} least @returns {Colours} */
function byWholeNumber(values, least) {
  const indexes = new Uint8Array(values.length);
  const counts = new Uint32Array(PALETTE.length + 1);
  for (let at = 0; at < values.length; at++) {
    indexes[at] = Number.isFinite(values[at]) ? 1 + values[at] - least : 0;
    counts[indexes[at]]++;
  }
  const legend = PALETTE.map((colour, at) => counts[at + 1] > 0 && legendRow(colour, String(least + at), counts[at + 1]));
  return { palette: [GREY, ...PALETTE], indexes, legend };
}

/** @param {Float32Array} values @returns {Colours} */
function byValue(values) {
  let [least, most, whole] = [Infinity, -Infinity, true];
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    if (!Number.isFinite(value)) continue;
    if (value < least) least = value;
    if (value > most) most = value;
    whole &&= Number.isInteger(value);
  }
  if (whole && most - least < PALETTE.length) return byWholeNumber(values, least);

  // The ramp leaves out the outer hundredths, or one stray value would give all others one colour.
  const stride = Math.ceil(values.length / 2000);
  const sample = Float32Array.from({ length: values.length / stride }, (_, at) => values[at * stride]).filter(Number.isFinite).sort();
  let [low, high] = [sample[Math.floor(sample.length * 0.01)], sample[Math.floor(sample.length * 0.99)]];
  if (!(low < high)) [low, high] = [least, most];
  const [indexes, scale] = [new Uint8Array(values.length), (RAMP.length - 1) / (high - low || 1)];
  for (let at = 0; at < values.length; at++) {
    if (Number.isFinite(values[at])) indexes[at] = 1 + Math.min(Math.max((values[at] - low) * scale, 0), RAMP.length - 1);
  }
  return {
    palette: [GREY, ...RAMP],
    indexes,
    legend: [
      el('div.ramp', { style: `background:linear-gradient(90deg,${RAMP.join()})` }),
      el('div.row.dim', {},
        el('span.grow', {}, low > least && '≤ ', rounded(low)),
        el('span', {}, high < most && '≥ ', rounded(high))),
    ],
  };
}

/** @param {Places} places @param {Colouring} colouring @returns {Colours} */
export function colourEntities(places, colouring) {
  if (colouring.by !== 'field') return byArchetype(places, colouring);
  const colours = byValue(places.values);
  return { ...colours, legend: [el('div', {}, colouring.name), colours.legend] };
}
