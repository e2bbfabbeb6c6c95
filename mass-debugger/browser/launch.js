// Starts an example with its debugger, and a browser to look at it.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { chromium } from 'playwright-core';

const examples = process.env.MASS_EXAMPLES ?? resolve(process.env.CARGO_TARGET_DIR ?? join(import.meta.dirname, '../../target'), 'release/examples');

/** Runs an example in a folder of its own. `url` is its debugger's address, and `output` what it printed in all. */
export function startExample(name, flags) {
  const folder = mkdtempSync(join(tmpdir(), 'mass-'));
  const child = spawn(join(examples, name), flags, { cwd: folder });
  let [out, err] = ['', ''];
  child.stdout.on('data', (data) => { out += data; });
  const output = once(child, 'close').then(() => out).finally(() => rmSync(folder, { recursive: true }));
  const printed = new Promise((found) => child.stderr.on('data', (data) => {
    const [url] = /http:\S+(?=\n)/.exec(err += data) ?? [];
    if (url) found(url);
  }));
  const url = () => Promise.race([printed, output.then(() => Promise.reject(new Error(`${name} ended: ${err}`)))]);
  return { url, output, child, stop: () => { child.kill('SIGKILL'); return output; } };
}

export function startBrowser() {
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Install Chromium, or set CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export const LAPTOP = { viewport: { width: 1366, height: 768 } };
