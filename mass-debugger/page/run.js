// Whether the program still answers, and what a reload keeps of its run.

import { Refusal, connection } from './api.js';
import { byId } from './dom.js';

/** Longer than a running simulation puts requests off after a slow one. */
const PATIENCE_MS = 4000;
const MESSAGE_MS = 5000;
const KEY = 'mass-debugger';

const notice = byId('notice', HTMLElement);
let message = { text: '', until: 0 };

function silence() {
  if (connection.isLost) return 'The program has ended or cannot be reached. Trying again…';
  const ms = performance.now() - (connection.silentSince ?? Infinity);
  return ms > PATIENCE_MS && `The program has not answered for ${Math.floor(ms / 1000)} s. It may be at a breakpoint or in a long frame, or not calling tick or poll. What you see is from before.`;
}

function showNotice() {
  const stale = silence();
  const text = stale || (performance.now() < message.until ? message.text : '');
  if (notice.textContent !== text) notice.textContent = text;
  notice.hidden = !text;
  document.body.classList.toggle('stale', Boolean(stale));
}

/** Shows a message for some seconds. @param {unknown} problem */
export function complain(problem) {
  const isSilence = problem instanceof Refusal ? problem.status === 503 : connection.isLost;
  if (!isSilence) message = { text: problem instanceof Error ? problem.message : String(problem), until: performance.now() + MESSAGE_MS };
  showNotice();
}

export function withdrawComplaint() {
  message.until = 0;
  showNotice();
}

/** @param {object} choices What the user has picked. */
export function keep(choices) {
  sessionStorage.setItem(KEY, JSON.stringify({ run: connection.run, choices }));
}

/** What was kept, if it is about this run: handles and ids mean nothing in another. @returns {object} */
export function kept() {
  const { run, choices } = JSON.parse(sessionStorage.getItem(KEY) ?? '{}');
  if (run && run !== connection.run) complain('This is a new run of the program, so the selection has been dropped.');
  return run === connection.run ? choices : {};
}

setInterval(showNotice, 250);
