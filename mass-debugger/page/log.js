// The visual log: the bar under the world view, and the picture of a past frame.

import { get, unlessMissing } from './api.js';
import { nearest } from './crowd.js';
import { byId, count, el, link, show } from './dom.js';
import { entriesOnFloor } from './floors.js';
import { colourOf, wishes } from './layers.js';
import { drawMarker, drawShapes, label } from './shapes.js';
import { act, state, update } from './state.js';

const REFRESH_MS = 500;

const slider = byId('log-slider', HTMLInputElement);
const live = byId('log-live', HTMLButtonElement);
/** The frame to show in place of the present. @type {number | null} */
let wanted = null;
/** What `state.moment` was fetched for. @type {{ wanted: number | null, rollbacks: number, last: number }} */
let shown = { wanted: null, rollbacks: 0, last: 0 };
let lastTime = 0;
let isDismissed = false;

/** @param {number | null} frame @param {string | null} [entity] */
function goTo(frame, entity = state.entity) {
  wanted = frame;
  update({ entity });
}

/** Why the frame on screen is not one that the slider can reach, or not the one asked for. @param {number | null} first @param {number | null} last */
function remark(first, last) {
  const [asked, frame] = [shown.wanted, state.moment?.frame];
  if (asked === null || frame === asked) return asked !== null && (first === null || asked < first) && `Frame ${count(asked)} has left the log. It stays until you choose another.`;
  if (frame === undefined || last === null || asked > last) return `Frame ${count(asked)} has been undone.`;
  return frame > asked ? `Frame ${count(asked)} has left the log; this was its oldest. Pause to look further back.` : `Nothing was recorded in frame ${count(asked)}.`;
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

  // A frame stays on screen after the log has dropped it. One that a rollback may have changed does not.
  const [frame, rollbacks] = [wanted, state.status?.rollbacks ?? 0];
  const mayDiffer = frame !== null && frame >= (first ?? 0) && (rollbacks !== shown.rollbacks || (frame > shown.last && last !== null && last !== shown.last));
  if (frame !== shown.wanted || mayDiffer) {
    const moment = frame === null ? null : await unlessMissing(get(`log/${frame}`, { nearest: 'true' }));
    shown = { wanted: frame, rollbacks, last: last ?? 0 };
    update({ moment });
  }
  [slider.min, slider.max, slider.disabled] = [String(first ?? 0), String(last ?? 0), first === null];
  slider.value = String(wanted ?? last ?? 0);
  live.disabled = wanted === null;
  show(byId('log-frame', HTMLElement), state.moment ? el('b.warn', {}, `frame ${count(state.moment.frame)}`) : 'now');
  show(byId('log-entities', HTMLElement),
    el('span.warn', {}, remark(first, last)),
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
export function drawMoment(context, camera, moment) {
  const { hidden } = wishes();
  for (const { entity, trail, earlier_trails, shapes } of entriesOnFloor(moment)) {
    for (const piece of [trail, ...earlier_trails]) {
      context.beginPath();
      for (const [x, y] of piece) context.lineTo(camera.screenX(x), camera.screenY(y));
      Object.assign(context, { strokeStyle: '#5cb3ff', lineWidth: 3, lineJoin: 'round' }).stroke();
    }
    drawShapes(context, camera, shapes.filter((it) => !hidden.includes(it.category)), colourOf, { width: 2 });
    if (trail.length > 0) drawMarker(context, camera, trail[0], entity);
  }
  label(context, `Frame ${count(moment.frame)}: only recorded entities, with their trails`, 14, camera.height - 16, '#ffb454');
}

/** The recorded entity nearest to a pixel, if one is near. @param {LogMoment} moment @param {import('./camera.js').Camera} camera @param {number} left @param {number} top */
export function entityAt(moment, camera, left, top) {
  const placed = entriesOnFloor(moment).filter((entry) => entry.trail.length > 0);
  return placed[nearest(Float32Array.from(placed.flatMap((entry) => entry.trail[0])), camera, left, top)]?.entity ?? null;
}

slider.oninput = () => goTo(Number(slider.value));
live.onclick = () => goTo(null);
