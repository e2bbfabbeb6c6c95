// What the debugger adds to a frame of the crowd: `node overhead.js [THREADS] [ROUNDS]`, after
// `cargo build --release --example crowd`.

import { LAPTOP, startBrowser, startExample } from './launch.js';

const [threads = '1', rounds = '5'] = process.argv.slice(2);
const ATTACHED = ['--debug-port', '0'];
const browser = await startBrowser();

async function msPerFrame(flags, watch = false) {
  const example = startExample('crowd', ['--json', '--threads', threads, ...flags]);
  const page = watch ? await browser.newPage(LAPTOP) : null;
  if (page) {
    await page.goto(await example.url());
    await page.locator('#legend').waitFor();
    await page.getByRole('button', { name: 'Resume' }).click();
  }
  const report = JSON.parse(await example.output);
  await page?.close();
  return report.ms_per_frame;
}

const [crowd, empty] = [['--frames', '300'], ['--agents', '0', '--frames', '100000']];
const cases = [
  ['100,000 agents', crowd, [['no browser', ATTACHED], ['world view open', [...ATTACHED, '--debug-paused'], true]]],
  ['no agents', empty, [['no browser', ATTACHED]]],
];
const median = (list) => list.toSorted((a, b) => a - b)[list.length >> 1];
for (const [title, size, variants] of cases) {
  const runs = [['not attached', []], ...variants].map(([name, flags, watch]) => ({ name, flags, watch, times: [] }));
  for (let round = 0; round < Number(rounds); round++) {
    for (const { flags, watch, times } of runs) times.push(await msPerFrame([...size, ...flags], watch));
  }
  for (const { name, times } of runs) {
    const [ms, more] = [median(times), 100 * (median(times) / median(runs[0].times) - 1)];
    const range = [Math.min(...times), Math.max(...times)].map((it) => it.toPrecision(4)).join(' to ');
    console.log(`${title}, ${name}: ${ms.toPrecision(4)} ms (${range}), ${more.toFixed(1)}% more`);
  }
}
await browser.close();
