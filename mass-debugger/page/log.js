// The visual log: the bar under the world view, and the picture of a past frame.

import { get, unlessMissing } from './api.js';
import { byId, count, el, link, show } from './dom.js';
import { colourOf, wishes } from './layers.js';
import { drawMarker, drawShapes, label } from './shapes.js';
import { act, state, update } from './state.js';

const REFRESH_MS = 500;

const slider = byId('log-slider', HTMLInputElement);
const live = byId('log-live', HTMLButtonElement);
/** The frame to show in place of the present. @type {number | null} */
let wanted = null;
let lastTime = 0;
let isDismissed = false;

/** @param {number | null} frame @param {string | null} [entity] */
function goTo(frame, entity = state.entity) {
  wanted = frame;
  update({ entity });
}

/** @param {boolean} isUrgent */
export async function refresh(isUrgent) {
  if (!isUrgent && performance.now() - lastTime < REFRESH_MS) return;
  lastTime = performance.now();
  /** @type {LogSummary} */
  const { first, last, events } = await get('log', { limit: 100 });
  const logged = state.status?.logged ?? [];
  if (logged.length > 0) isDismissed = false;
  byId('log', HTMLElement).hidden = logged.length === 0 && (first === null || isDismissed);

  const frame = wanted === null || first === null ? null : Math.max(wanted, first);
  if (frame !== (state.moment?.frame ?? null)) {
    const moment = frame === null ? null : await unlessMissing(get(`log/${frame}`));
    if (moment?.frame !== state.moment?.frame) update({ moment });
  }
  [slider.min, slider.max, slider.disabled] = [String(first ?? 0), String(last ?? 0), first === null];
  slider.value = String(wanted ?? last ?? 0);
  live.disabled = wanted === null;
  show(byId('log-frame', HTMLElement), state.moment ? el('b.warn', {}, `frame ${count(state.moment.frame)}`) : 'now');
  show(byId('log-entities', HTMLElement),
    el('span.dim', {}, logged.length > 0 ? 'Recording' : 'Nothing is being recorded.'),
    logged.map((entity) => el('span.chip', {}, link(entity, () => update({ entity })), ' ',
      el('button.link', { title: 'Stop recording', onclick: () => act(`entities/${entity}/log`, { enabled: false }) }, '×'))),
    logged.length === 0 && link('Close', () => { isDismissed = true; goTo(null); }));
  show(byId('log-events', HTMLElement), events.items.map((event) => el('div.row', {},
    link(`frame ${count(event.frame)}`, () => goTo(event.frame, event.entity)),
    el('span.code.dim', {}, event.entity),
    el('span.code', {}, event.text))));
}

/** @param {CanvasRenderingContext2D} context @param {import('./camera.js').Camera} camera @param {LogMoment} moment */
export function drawMoment(context, camera, { frame, entries }) {
  const { hidden } = wishes();
  for (const { entity, trail, shapes } of entries) {
    context.beginPath();
    for (const [x, y] of trail) context.lineTo(camera.screenX(x), camera.screenY(y));
    Object.assign(context, { strokeStyle: '#5cb3ff', lineWidth: 3, lineJoin: 'round' }).stroke();
    drawShapes(context, camera, shapes.filter((it) => !hidden.includes(it.category)), colourOf, { width: 2 });
    if (trail.length > 0) drawMarker(context, camera, trail[0], entity);
  }
  label(context, `Frame ${count(frame)} of the visual log: only recorded entities are shown, each with its trail`, 14, camera.height - 16, '#ffb454');
}

slider.oninput = () => goTo(Number(slider.value));
live.onclick = () => goTo(null);
