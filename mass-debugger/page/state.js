// What the views have in common, and the ways from one to another.

import { post } from './api.js';
import { complain, withdrawComplaint } from './run.js';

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
  /** What the search looks for. */
  query: '',
  /** Where the world view is to go next: x, y and z. @type {number[] | null} */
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

let lastAct = Promise.resolve();

/**
 * Changes the simulation, and shows the result or the refusal. Changes go one by one, so that a
 * value is set before the click on Resume that has ended its typing.
 * @param {string} path @param {object} [body]
 */
export function act(path, body) {
  lastAct = lastAct.then(async () => {
    try {
      update({ status: await post(path, body) });
      if (path.endsWith('/field')) withdrawComplaint();
    } catch (problem) {
      complain(problem);
      update({});
    }
  });
  return lastAct;
}

/** @param {ArchetypeBrief} archetype */
export function archetypeName({ id, name, tags }) {
  return [name ?? `Archetype ${id}`, ...tags].join(' · ');
}
