// What the tests do to the page, as a user would.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { LAPTOP, startBrowser, startExample } from './launch.js';

let browser;
before(async () => { browser = await startBrowser(); });
after(() => browser.close());

/** The test fails if the page throws, or asks any other server for anything. */
export async function openPage(context, url) {
  const [page, faults] = [await browser.newPage(LAPTOP), []];
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.text().includes('Content Security Policy') && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  await page.locator('#legend').waitFor();
  return page;
}

/** Starts an example, and opens its debugger. `api` makes a GET, or with a body a POST. */
export async function open(context, name, ...flags) {
  const example = startExample(name, [...name === 'guards' ? ['--port', '0'] : ['--debug', '--debug-port', '0'], ...flags]);
  context.after(example.stop);
  const url = await example.url();
  const api = async (path, body) => (await fetch(`${url}api/${path}`, body && { method: 'POST', body: JSON.stringify(body) })).json();
  return { page: await openPage(context, url), example, url, api, say: (command) => example.child.stdin.write(`${command}\n`) };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const tab = (page, name) => page.getByRole('link', { name, exact: true }).click();
export const field = (page, name) => page.getByLabel(name, { exact: true });
export const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
export const atFrame = (page, frame) => page.locator('#frame').getByText(frame.toLocaleString('en'), { exact: true }).waitFor();
export const hasValue = (page, name, text) => page.locator(`input[aria-label="${name}"][value="${text}"]`).waitFor();

export async function select(page, handle) {
  await tab(page, 'Entities');
  await page.getByRole('searchbox').or(page.getByRole('combobox', { name: 'Search' })).fill(handle);
  await shows(page, '#found', /^1 entity/);
  await page.getByRole('cell', { name: handle, exact: true }).click();
  await shows(page, '#entity h2', `Entity ${handle}`);
}

export async function exported(page) {
  const download = page.waitForEvent('download');
  await button(page, 'Export as Chrome trace').click();
  return JSON.parse(readFileSync(await (await download).path(), 'utf8')).traceEvents;
}

/** Waits until `read` gives that value. */
export async function comesTo(read, expected) {
  for (let tries = 0; tries < 600 && !isDeepStrictEqual(await read(), expected); tries++) await setTimeout(50);
  assert.deepEqual(await read(), expected);
}
