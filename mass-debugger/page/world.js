// The world from above.

import { get, getAll, getPlaces, post } from './api.js';
import { Camera } from './camera.js';
import { colourEntities, lodOf } from './colours.js';
import { drawCrowd, entityAt, placeOf } from './crowd.js';
import { byId, counted, el, roundStep, rounded, show } from './dom.js';
import { goToFloor, learnFloors, onFloorChange, placesOnFloor, shapesOnFloor } from './floors.js';
import { colourOf, showLayers, wishes } from './layers.js';
import * as log from './log.js';
import { drawMarker, drawShapes } from './shapes.js';
import { state, update } from './state.js';

/** @typedef {import('./colours.js').Colouring} Colouring */

const GROUND = '#0e1116';
/** The least time between two requests for the scenery. A large one is asked for less often. */
const SCENERY_MS = 3000;
/** The server forgets wishes that are not repeated. */
const WISHES_MS = 3000;

const canvas = byId('map', HTMLCanvasElement);
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false, willReadFrequently: true }));
const follow = byId('follow', HTMLInputElement);
const menu = byId('colouring', HTMLSelectElement);
const camera = new Camera();

/** What is on the chosen floor. @type {{ places: Places, colours: import('./colours.js').Colours, overlay: Shapes } | null} */
let picture = null;
/** @type {Shapes} */
let scenery = { frame: 0, dropped: 0, categories: [], shapes: [] };
/** The scenery as pixels, until it or the camera changes. @type {ImageData | null} */
let ground = null;
/** What the server was last told to draw. */
let watched = { area: camera.area(0), others: '', time: -Infinity };
/** The names of the tags that are toggles. @type {string[]} */
let toggles = [];
let [sceneryTime, isPlaced, isDrawDue] = [-Infinity, false, false];

function drawGround() {
  context.fillStyle = GROUND;
  context.fillRect(0, 0, camera.width, camera.height);
  drawShapes(context, camera, shapesOnFloor(scenery.shapes), colourOf, { width: 1, solid: true });
  const length = roundStep(120 / camera.scale);
  const ruler = byId('ruler', HTMLElement);
  ruler.style.width = `${length * camera.scale}px`;
  show(ruler, `${rounded(length)} m`);
  return context.getImageData(0, 0, canvas.width, canvas.height);
}

function draw() {
  isDrawDue = false;
  if (!picture || canvas.width === 0 || canvas.height === 0) return;
  const { places, colours, overlay } = picture;
  const past = state.moment?.entries.find((entry) => entry.entity === state.entity)?.trail[0];
  const selected = state.moment ? past : placeOf(places, state.entity);
  if (follow.checked && selected && (camera.x !== selected[0] || camera.y !== selected[1])) {
    [camera.x, camera.y, ground] = [selected[0], selected[1], null];
  }
  context.setTransform(canvas.width / camera.width, 0, 0, canvas.height / camera.height, 0, 0);
  ground ??= drawGround();
  if (state.moment) {
    context.putImageData(ground, 0, 0);
    log.drawMoment(context, camera, state.moment);
    return;
  }
  drawCrowd(context, ground, camera, places, colours);
  const isOwn = (/** @type {Shape} */ shape) => shape.entity === state.entity;
  drawShapes(context, camera, overlay.shapes.filter((it) => !isOwn(it)), colourOf, { width: 1 });
  drawShapes(context, camera, overlay.shapes.filter(isOwn), colourOf, { width: 2 });
  if (selected && state.entity) drawMarker(context, camera, selected, state.entity);
}

function drawSoon() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

function cameraMoved() {
  ground = null;
  drawSoon();
}

/** @param {TypeLayout[]} types */
function showMenu(types) {
  /** @param {string} label @param {Colouring} colouring */
  const option = (label, colouring) => el('option', { value: JSON.stringify(colouring) }, label);
  /** @param {string} label @param {Element[]} options */
  const group = (label, options) => options.length > 0 && el('optgroup', { label }, options);
  const tags = types.filter((it) => it.kind === 'tag').map((it) => it.name).sort();
  const lods = new Set(tags.flatMap((tag) => lodOf(tag)?.kind ?? []));
  const fields = types.toSorted((a, b) => a.name.localeCompare(b.name)).flatMap((type) => type.numeric.map((field) => {
    const name = `${type.name}.${field}`.replace(type.fields.length === 1 ? /\.0\b/ : /^$/, '');
    return option(name, { by: 'field', type: type.path, field, name });
  }));
  toggles = types.filter((it) => it.marks.includes('toggle')).map((it) => it.name);
  const chosen = menu.value;
  show(menu,
    el('option', { value: '' }, 'Archetype'),
    group('Level of detail', [...lods].map((name) => option(name, { by: 'lod', name }))),
    group('Tag', tags.map((name) => option(name, { by: 'tag', name }))),
    group('Field', fields));
  menu.value = chosen;
  if (menu.selectedIndex < 0) menu.selectedIndex = 0;
}

/** Tells the server which shapes to draw, and says whether that has changed. */
export async function sendWishes() {
  const wanted = { selected: state.entity, ...wishes() };
  const [[min, max], [low, high]] = [camera.area(0), watched.area];
  const covers = [0, 1].every((it) => low[it] <= min[it] && high[it] >= max[it] && high[it] - low[it] < 2 * (max[it] - min[it]));
  const isNew = !covers || watched.others !== JSON.stringify(wanted);
  if (isNew || performance.now() - watched.time > WISHES_MS) {
    const area = isNew ? camera.area(0.2) : watched.area;
    await post('watch', { ...wanted, area });
    watched = { area, others: JSON.stringify(wanted), time: performance.now() };
  }
  return isNew;
}

async function refreshScenery() {
  const [shapes, types] = await Promise.all([get('scenery'), getAll('types')]);
  [scenery, ground, sceneryTime] = [shapes, null, performance.now()];
  showMenu(types);
}

/** @param {boolean} isUrgent */
export async function refresh(isUrgent) {
  measure();
  if (state.goTo) {
    [camera.x, camera.y, camera.scale] = [state.goTo[0], state.goTo[1], Math.max(camera.scale, 12)];
    goToFloor(state.goTo[2]);
    [state.goTo, isPlaced, ground] = [null, true, null];
  }
  const isStale = performance.now() - sceneryTime > SCENERY_MS + scenery.shapes.length / 2;
  const isNew = await sendWishes();
  /** @type {Colouring | null} */
  const colouring = JSON.parse(menu.value || 'null');
  const measured = colouring?.by === 'field' ? { type: colouring.type, field: colouring.field } : {};
  const [everyone, overlay] = await Promise.all([
    getPlaces(measured), get('shapes'), (isNew || isStale) && refreshScenery(), log.refresh(isUrgent),
  ]);
  if (isNew || isStale) learnFloors(scenery.shapes, everyone.heights);
  const followed = follow.checked && !state.moment && placeOf(everyone, state.entity);
  if (followed) goToFloor(followed[2]);
  const places = placesOnFloor(everyone);
  picture = { places, overlay: { ...overlay, shapes: shapesOnFloor(overlay.shapes, places) }, colours: colourEntities(places, colouring ?? { by: 'archetype', toggles }) };
  if (isNew || isStale || followed) ground = null;
  if (!isPlaced && camera.fit(everyone.points)) {
    [isPlaced, ground] = [true, null];
    update({});
  }
  showLayers(overlay, scenery);
  const [legend, unplaced] = [byId('legend', HTMLElement), byId('unplaced', HTMLElement)];
  [legend.hidden, unplaced.hidden] = [places.count === 0 || state.moment !== null, everyone.count > 0];
  const lacking = `${counted(places.unplaced, 'entity has', 'entities have')} no position`;
  show(legend, picture.colours.legend, places.unplaced > 0 && el('div.dim', {}, lacking));
  show(unplaced, places.unplaced === 0 ? 'The world has no entities yet.'
    : `${lacking} that the debugger knows of. Name a fragment Position or Transform, or call Debugger::builder().position(..).`);
  drawSoon();
}

function measure() {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((it) => Math.round(it * Math.min(devicePixelRatio, 2)));
  if (width === 0 || height === 0 || (across === canvas.width && down === canvas.height && width === camera.width)) return;
  [camera.width, camera.height, canvas.width, canvas.height, ground] = [width, height, across, down, null];
  draw();
}

new ResizeObserver(measure).observe(canvas);
camera.steerWith(canvas,
  (panned) => {
    if (panned) follow.checked = false;
    cameraMoved();
  },
  (left, top) => {
    if (state.moment) update({ entity: log.entityAt(state.moment, camera, left, top) });
    else if (picture) update({ entity: entityAt(picture.places, camera, left, top) });
    drawSoon();
  });
menu.onchange = () => update({});
onFloorChange(() => {
  [ground, follow.checked] = [null, false];
  update({});
});
follow.onchange = drawSoon;
byId('fit', HTMLButtonElement).onclick = () => {
  [isPlaced, follow.checked] = [false, false];
  update({});
};
