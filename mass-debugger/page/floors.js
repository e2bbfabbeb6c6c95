// The floors of a level, and what is on the chosen one. Everything belongs to the floor nearest to it.

import { byId, el, show } from './dom.js';

/** The least distance between two floors, in metres. */
const STOREY = 1.8;
/** A height is a floor if this share of all ground, or of all entities, is there. Stairs are not. */
const LEAST_SHARE = 0.04;

const menu = byId('floor', HTMLSelectElement);
/** @type {number[]} */
const floors = [];
let mostWeight = 0;

/** @param {number} z */
const floorOf = (z) => floors.reduce((best, it) => (Math.abs(it - z) < Math.abs(best - z) ? it : best), floors[0]);

/** The heights from which and up to which things are shown. */
function band() {
  const nth = menu.value ? floors.indexOf(Number(menu.value)) : -1;
  return nth < 0 ? null : [(floors[nth] + (floors[nth - 1] ?? -Infinity)) / 2, (floors[nth] + (floors[nth + 1] ?? Infinity)) / 2];
}

/** Adds the floors that the scenery shows, or without heights there, the entities. @param {Shape[]} scenery @param {Float32Array} heights */
export function learnFloors(scenery, heights) {
  /** @type {Map<number, number>} */
  const weights = new Map();
  /** @param {number} z @param {number} weight */
  const add = (z, weight) => Number.isFinite(z) && weights.set(Math.round(2 * z) / 2, (weights.get(Math.round(2 * z) / 2) ?? 0) + weight);
  for (const { kind, at, height } of scenery) if (kind === 'line' && height !== undefined) add(height, Math.hypot(at[2] - at[0], at[3] - at[1]));
  if (weights.size === 0) heights.forEach((z) => add(z, 1));
  const total = [...weights.values()].reduce((sum, it) => sum + it, 0);
  // A close view, of a staircase perhaps, says little about the level.
  mostWeight = Math.max(mostWeight, total);
  for (const [z, weight] of [...weights].sort((a, b) => b[1] - a[1])) {
    if (weight >= LEAST_SHARE * mostWeight && floors.every((it) => Math.abs(it - z) >= STOREY)) floors.push(z + 0);
  }
  floors.sort((a, b) => a - b);
  const chosen = menu.value;
  show(menu, el('option', { value: '' }, 'All floors'), floors.toReversed().map((z) => el('option', { value: z }, `Floor at ${z} m`)));
  [menu.value, menu.hidden] = [chosen, floors.length < 2];
}

/** Unless all floors are shown, shows the one at that height. Says whether that is a change. @param {number} z */
export function goToFloor(z) {
  const before = menu.value;
  if (before && Number.isFinite(z)) menu.value = String(floorOf(z));
  return menu.value !== before;
}

/** @param {Places} places @returns {Places} */
export function placesOnFloor(places) {
  const [low, high] = band() ?? [];
  if (low === undefined) return places;
  const [handles, points, values, heights] = [places.handles.slice(), places.points.slice(), places.values.slice(), places.heights.slice()];
  let [at, count] = [0, 0];
  const archetypes = places.archetypes.map((archetype) => {
    const before = count;
    for (const end = at + archetype.entities; at < end; at++) {
      const z = heights[at] ?? 0;
      if (z < low || z >= high) continue;
      for (const pairs of [handles, points]) pairs.copyWithin(2 * count, 2 * at, 2 * at + 2);
      [values[count], heights[count]] = [values[at], z];
      count++;
    }
    return { ...archetype, entities: count - before };
  }).filter((it) => it.entities > 0);
  return { ...places, count, archetypes, handles: handles.subarray(0, 2 * count), points: points.subarray(0, 2 * count), values: values.subarray(0, count), heights: heights.subarray(0, count) };
}

/** @param {Shape[]} shapes @param {Places} [shown] The entities of the floor. */
export function shapesOnFloor(shapes, shown) {
  const [low, high] = band() ?? [];
  if (low === undefined) return shapes;
  const indexes = new Set(shapes.some((it) => it.entity) ? shown?.handles.filter((_, at) => at % 2 === 0) : []);
  return shapes.filter(({ height, entity }) => (height === undefined ? !entity || indexes.has(parseInt(entity, 10)) : height >= low && height < high));
}

/** @param {LogMoment} moment */
export function entriesOnFloor({ entries }) {
  const [low, high] = band() ?? [-Infinity, Infinity];
  return entries.filter(({ height }) => height === null || (height >= low && height < high));
}

/** @param {() => void} changed */
export function onFloorChange(changed) {
  menu.onchange = changed;
}
