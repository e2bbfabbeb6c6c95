// What the views have in common, and the ways from one to another.

import { post } from './api.js';
import { byId } from './dom.js';

export const state = {
  /** @type {Status | null} */
  status: null,
  /** The handle of the selected entity. @type {string | null} */
  entity: null,
  /** @type {number | null} */
  processor: null,
  /** @type {number | null} */
  archetype: null,
  /** The only archetype that the search looks in. @type {ArchetypeBrief | null} */
  searchIn: null,
  /** Where the world view is to go next. @type {Point | null} */
  goTo: null,
  /** The frame of the visual log that is shown in place of the present. @type {LogMoment | null} */
  moment: null,
};

/** Sends `refresh` when something has changed that the views must show at once. */
export const changes = new EventTarget();

/** @param {Partial<typeof state>} change @param {string} [view] The view to go to. */
export function update(change, view) {
  Object.assign(state, change);
  if (view) location.hash = view;
  changes.dispatchEvent(new Event('refresh'));
}

const notice = byId('notice', HTMLElement);
let noticeTimer = 0;

/** Shows a message for some seconds. @param {unknown} problem */
export function complain(problem) {
  const lost = problem instanceof TypeError && /fetch|network|load/i.test(problem.message);
  const message = problem instanceof Error ? problem.message : String(problem);
  notice.textContent = lost ? 'The program has ended or cannot be reached. Trying again…' : message;
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => { notice.hidden = true; }, lost ? 2000 : 5000);
}

/** Changes the simulation, and shows the result or the refusal. @param {string} path @param {object} [body] */
export async function act(path, body) {
  try {
    update({ status: await post(path, body) });
  } catch (problem) {
    complain(problem);
    update({});
  }
}

/** @param {ArchetypeBrief} archetype */
export function archetypeName({ id, name, tags }) {
  return [name ?? `Archetype ${id}`, ...tags].join(' · ');
}
