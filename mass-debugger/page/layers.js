// The categories of debug shapes, and for whom each is shown.

import { byId, count, el, link, show, swatch } from './dom.js';
import { update } from './state.js';

const INKS = ['#ff7b9c', '#e8e15c', '#4fd8d0', '#f2f5fa', '#d0a6ff', '#ff8657', '#8ee88e', '#9fb6ff'];
const SCENERY_INK = '#66758c';

/** @typedef {'off' | 'on' | 'selected' | 'all'} Choice */
/** @type {Map<string, { colour: string, choices: Choice[], chosen: Choice }>} */
const layers = new Map();
let inksUsed = 0;
let isFolded = innerWidth < 1100;

/** @param {string} category */
export const colourOf = (category) => layers.get(category)?.colour ?? INKS[3];

/** @param {Choice} choice */
const those = (choice) => [...layers].filter(([, it]) => it.chosen === choice).map(([name]) => name);

export const wishes = () => ({ hidden: those('off'), for_all: those('all') });

/** @param {Shapes} overlay @param {Shapes} scenery */
export function showLayers(overlay, scenery) {
  for (const { name, per_entity } of [...scenery.categories, ...overlay.categories]) {
    const known = layers.get(name);
    if (known && (known.choices.includes('all') || !per_entity)) continue;
    const isScenery = scenery.shapes.some((shape) => shape.category === name);
    const colour = known?.colour ?? (isScenery ? SCENERY_INK : INKS[inksUsed++ % INKS.length]);
    layers.set(name, per_entity
      ? { colour, choices: ['off', 'selected', 'all'], chosen: 'selected' }
      : { colour, choices: ['off', 'on'], chosen: 'on' });
  }
  const rows = [...layers].sort(([a], [b]) => a.localeCompare(b)).map(([name, layer]) =>
    el('div.row', { 'data-key': name }, el('span.grow', {}, swatch(layer.colour), name), layer.choices.map((choice) => el('button', {
      class: choice === layer.chosen && 'on',
      onclick: () => { layer.chosen = choice; update({}); },
    }, choice))));
  const dropped = overlay.dropped + scenery.dropped;
  const panel = byId('layers', HTMLElement);
  panel.hidden = layers.size === 0;
  show(panel,
    link(isFolded ? '▸ Shapes' : '▾ Shapes', () => { isFolded = !isFolded; update({}); }),
    !isFolded && rows,
    dropped > 0 && el('div.warn', {}, `${count(dropped)} more found no room; zoom in`));
}
