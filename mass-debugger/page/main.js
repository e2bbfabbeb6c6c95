// The header, and the loop that keeps the open view up to date.

import { get } from './api.js';
import * as archetypes from './archetypes.js';
import { byId, count, counted, duration, el, show } from './dom.js';
import * as entity from './entity.js';
import * as processors from './processors.js';
import { complain, keep, kept } from './run.js';
import * as search from './search.js';
import { act, changes, state, update } from './state.js';
import * as timeline from './timeline.js';
import * as world from './world.js';

/** @type {Map<string, { refresh: (isUrgent: boolean) => Promise<void> }>} */
const views = new Map(Object.entries({ world, entities: search, archetypes, processors, timeline }));
const WORLD_MS = 100;
const OTHERS_MS = 500;

const pause = byId('pause', HTMLButtonElement);
const speed = byId('speed', HTMLSelectElement);
const openView = () => (views.has(location.hash.slice(1)) ? location.hash.slice(1) : 'world');
const togglePause = () => act(state.status?.paused ? 'resume' : 'pause');

// A key that is held would else queue more steps than the program can take.
let isStepping = false;

async function step() {
  isStepping = true;
  await act('step');
  isStepping = false;
}

function showHeader() {
  for (const name of views.keys()) byId(`view-${name}`, HTMLElement).hidden = name !== openView();
  for (const tab of byId('tabs', HTMLElement).querySelectorAll('a')) {
    tab.ariaCurrent = tab.hash === `#${openView()}` ? 'page' : null;
  }
  byId('entity', HTMLElement).hidden = state.entity === null && openView() !== 'world';

  const { status } = state;
  if (!status) return;
  show(byId('status', HTMLElement),
    el('span', {}, el('b', {}, count(status.entities)), status.entities === 1 ? ' entity' : ' entities'),
    status.frame_ms !== null && el('span', {}, el('b', {}, duration(status.frame_ms)), ' a frame'),
    status.frames_to_rerun > 0 ? el('span.warn', {}, `rollback: ${counted(status.frames_to_rerun, 'frame')} to run again`)
      : status.rollbacks > 0 && el('span', { title: 'Those that the debugger has seen' }, counted(status.rollbacks, 'rollback')),
    el('span', {}, 'frame ', el('b', { id: 'frame' }, count(status.frame))),
    el('span', {}, el('b', {}, status.elapsed.toFixed(1)), ' s'));
  show(pause, status.paused ? 'Resume' : 'Pause');
  pause.classList.toggle('on', status.paused);
  const chosen = String(status.speed ?? '');
  if (![...speed.options].some((it) => it.value === chosen)) speed.add(new Option(`${chosen}×`, chosen));
  if (speed !== document.activeElement) speed.value = chosen;
}

let isUrgent = true;
let wake = () => {};

/** Waits for the program's first answer, which names its run. */
async function join() {
  while (!state.status) {
    state.status = await get('status').catch((problem) => {
      complain(problem);
      return new Promise((resolve) => { setTimeout(resolve, 1000, null); });
    });
  }
  const restored = kept();
  changes.addEventListener('refresh', () => {
    const { entity, processor, archetype, searchIn, query } = state;
    keep({ entity, processor, archetype, searchIn, query });
  });
  update(restored);
}

async function keepUp() {
  await join();
  let lastOfAll = 0;
  for (;;) {
    const [start, urgent, before] = [performance.now(), isUrgent, state.status];
    isUrgent = false;
    let interval = openView() === 'world' && !before?.paused ? WORLD_MS : OTHERS_MS;
    if (!document.hidden) {
      const ofAll = urgent || start - lastOfAll > OTHERS_MS / 2;
      if (ofAll) lastOfAll = start;
      const status = async () => {
        const next = await get('status');
        // The answer to a button may have overtaken this one.
        if (state.status === before) state.status = next;
        showHeader();
      };
      const work = [ofAll && status(), views.get(openView())?.refresh(urgent), ofAll && entity.refresh(), openView() !== 'world' && world.sendWishes()];
      const failure = (await Promise.allSettled(work)).find((it) => it.status === 'rejected');
      if (failure) {
        complain(failure.reason);
        interval = 1000;
      }
    }
    if (isUrgent) continue;
    await new Promise((resolve) => {
      wake = () => resolve(null);
      setTimeout(wake, Math.max(10, start + interval - performance.now()));
    });
  }
}

changes.addEventListener('refresh', () => {
  showHeader();
  isUrgent = true;
  wake();
});
addEventListener('hashchange', () => update({}));
document.addEventListener('visibilitychange', () => update({}));
pause.onclick = togglePause;
byId('step', HTMLButtonElement).onclick = step;
speed.onchange = () => act('speed', { speed: speed.value ? Number(speed.value) : null });
/** @param {KeyboardEvent} event */
const isShortcut = (event) => !(event.ctrlKey || event.metaKey || event.altKey)
  && !(event.target instanceof HTMLInputElement && ['text', 'search'].includes(event.target.type) && !event.target.readOnly);
// Space is the page's own, whatever was clicked last. Enter works the control that has the focus.
addEventListener('keydown', (event) => {
  if (!isShortcut(event)) return;
  if (event.key === ' ') void (event.repeat || togglePause());
  else if (event.key === '.') void ((event.repeat && isStepping) || step());
  else if (event.key === 'Escape') update({ entity: null });
  else if (event.key === 'Enter' && event.target instanceof HTMLInputElement && event.target.type === 'checkbox') event.target.click();
  else return;
  event.preventDefault();
});
addEventListener('keyup', (event) => event.key === ' ' && isShortcut(event) && event.preventDefault());

showHeader();
keepUp();
