// The page never shows what is not so, whatever the program or another page does.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startExample } from './launch.js';
import { atFrame, button, comesTo, exported, field, open, openPage, select, shows, tab } from './user.js';

const search = (page) => page.locator('#search');

test('a reload keeps the selection, and a new run on the same port drops all', async (context) => {
  const { page, example, url } = await open(context, 'guards');
  await select(page, '2v1');
  await page.reload();
  await shows(page, '#entity h2', 'Entity 2v1');
  await tab(page, 'Archetypes');
  await button(page, 'List its entities').click();
  await shows(page, '#found', /^5 entities/);
  assert.equal(await search(page).inputValue(), '');
  await tab(page, 'Timeline');
  await page.locator('.bar').first().click();
  await shows(page, '#view-timeline', 'Held');

  await example.stop();
  await shows(page, '#notice', 'The program has ended');
  const next = startExample('crowd', ['--agents', '70', '--debug-port', new URL(url).port]);
  context.after(next.stop);
  await shows(page, '#notice', 'a new run');
  await shows(page, '#view-timeline', /^The last/);
  await tab(page, 'Entities');
  await shows(page, '#found', /^70 entities1–50/);
  assert.ok(await page.locator('#entity').isHidden());
});

test('a process that is stopped is noticed, until it goes on', async (context) => {
  const { page, example } = await open(context, 'guards');
  example.child.kill('SIGSTOP');
  await shows(page, '#notice', /has not answered for [4-8] s/);
  example.child.kill('SIGCONT');
  await page.locator('#notice').waitFor({ state: 'hidden' });
});

test('the export has the frames on screen, and the timeline tells fused loops and rollbacks', async (context) => {
  const { page, api, say } = await open(context, 'guards', '--paused');
  await api('step', { frames: 6 });
  say('rewind 3');
  await shows(page, '#status', 'rollback: 3 frames to run again');
  await tab(page, 'Timeline');
  const looks = () => page.locator('.bar').evaluateAll((bars) => bars.map((it) => it.classList[1] ?? '').join());
  await comesTo(looks, ',,,undone,undone,undone');
  await api('step', { frames: 4 });
  await comesTo(looks, ',,,undone,undone,undone,rerun,rerun,rerun,on');
  await shows(page, '#view-timeline', 'Underlined processors are fused');
  await page.locator('.bar').nth(6).click();
  await shows(page, '#view-timeline h3', 'Frame 4, run again');
  const then = (await api('timeline/trace')).traceEvents;
  await api('step', { frames: 5 });
  await atFrame(page, 12);
  assert.deepEqual(await exported(page), then);
  await tab(page, 'Processors');
  await shows(page, '.node[aria-label=tire]', 'fused, 2 of 2');
});

test('space pauses and resumes, whatever was clicked last', async (context) => {
  const { page, api } = await open(context, 'guards', '--paused');
  await select(page, '2v1');
  await tab(page, 'World');
  for (const control of [button(page, 'Record'), button(page, 'Step'), button(page, 'Fit'), page.getByLabel('Follow')]) {
    await control.click();
    for (const next of ['Pause', 'Resume']) {
      await page.keyboard.press('Space');
      await button(page, next).waitFor();
    }
  }
  assert.ok(await page.getByLabel('Follow').isChecked());
  assert.deepEqual((await api('status')).logged, ['2v1']);
});

test('a trail has a break where nothing was recorded, and its entity can be clicked there', async (context) => {
  const { page, api, say } = await open(context, 'guards', '--paused');
  for (const enabled of [true, false, true]) {
    await api('entities/1v1/log', { enabled });
    await api('step', { frames: 20 });
  }
  const [entry] = (await api('log/60')).entries;
  assert.deepEqual([entry.trail, ...entry.earlier_trails].map((it) => it.length), [20, 20]);

  await select(page, '1v1');
  await button(page, 'Locate').click();
  say('dismiss 1v1');
  await shows(page, '#entity', 'It is no longer alive');
  await api('step', { frames: 1 });
  await shows(page, '#log-events', 'destroyed');
  await shows(page, '#log-entities', 'Nothing is being recorded');
  await button(page, 'Deselect').click();
  await page.locator('#log-slider').fill('30');
  await shows(page, '#log', 'Nothing was recorded in frame 30');
  await page.locator('#log-slider').fill('60');
  await shows(page, '#log-frame', 'frame 60');
  await page.locator('#map').click();
  await shows(page, '#entity', 'Entity 1v1×As it was after frame 60');

  say('rewind 4');
  await shows(page, '#log', 'Frame 60 has been undone');
  await shows(page, '#log-entities', 'Recording1v1');
  await api('step', { frames: 3 });
  await shows(page, '#entity', 'As it was after frame 60');
});

test('a frame of the log stays on screen when the log has dropped it', async (context) => {
  const { page, api } = await open(context, 'crowd', '--agents', '20', '--debug-paused');
  await api('entities/1v1/log', { enabled: true });
  await api('step', { frames: 9 });
  await select(page, '1v1');
  await tab(page, 'World');
  await page.locator('#log-slider[max="9"]').fill('4');
  await shows(page, '#entity', 'As it was after frame 4');
  await api('speed', { speed: null });
  await api('resume', {});
  await shows(page, '#log', 'Frame 4 has left the log. It stays');
  await shows(page, '#entity', 'As it was after frame 4');
});

test('an archetype that empties stays chosen, and is found by its name', async (context) => {
  const { page, say } = await open(context, 'guards');
  await tab(page, 'Entities');
  await search(page).fill('Captain');
  await shows(page, '#found', /^1 entity/);
  await tab(page, 'Archetypes');
  await shows(page, '#view-archetypes', 'OnWatchtoggleon 2 of them');
  await shows(page, '#view-archetypes .chip', 'Ranktracked');
  await shows(page, '#view-archetypes .chip', 'Tintcosmetic');
  await page.getByRole('cell', { name: 'captain' }).click();
  say('dismiss 0v1');
  await shows(page, '#view-archetypes', 'It has no entities now');
  await shows(page, '#view-archetypes h2', 'captain');
});

test('text, handles, enums and nested values are set by Enter, Tab or Resume', async (context) => {
  const { page, api } = await open(context, 'guards', '--paused');
  const text = (name) => async () => (await api('entities/1v1')).types.find((it) => it.name === name).text;
  const type = async (name, value, key) => {
    await field(page, name).fill(value);
    await page.keyboard.press(key);
  };
  await select(page, '1v1');
  await type('Guard.name', 'Night watch', 'Tab');
  await type('Guard.partner', '2v1', 'Enter');
  await type('Rank.0', '9', 'Escape');
  await button(page, 'Edit Guard').click();
  await type('Guard/kit/weapon', 'Sword', 'Enter');
  await shows(page, '#notice', 'expected `Spear` or `Bow`');
  await type('Guard/kit/weapon', '{"Bow": {"range": 5}}', 'Enter');
  await type('Guard/kit/weapon/Bow/range', '7.5', 'Tab');
  await comesTo(text('Guard'), 'Guard { name: "Night watch", partner: Some(2v1), kit: Kit { arrows: 12, weapon: Bow { range: 7.5 } } }');

  await button(page, 'Edit Mood').click();
  await field(page, 'Mood').fill('{"Wary": {"of": "0v1"}}');
  await button(page, 'Resume').click();
  await shows(page, '#entity', 'Mood::Wary');
  assert.equal(await text('Rank')(), 'Rank(0)');

  await shows(page, '#entity', 'Active statespatrol: patrol/east');
  await page.locator('#entity .value', { hasText: 'ChildOf' }).getByRole('button', { name: '0v1' }).click();
  await shows(page, '#entity', /Entity 0v1.*sources1v1 2v1 3v1 4v1 5v1/);
  await tab(page, 'Processors');
  await button(page, 'tire').first().click();
  await shows(page, '#processor', 'which its parameter fatigue needs');
});

test('two pages each have their own shapes', async (context) => {
  const { page, url } = await open(context, 'guards');
  const pages = [page, await openPage(context, url)];
  for (const [nth, it] of pages.entries()) {
    await select(it, `${nth + 1}v1`);
    await shows(it, '#entity', 'fatiguefresh');
    await tab(it, 'World');
  }
  for (const nth of [0, 1, 0, 1]) {
    const { shapes } = await (await pages[nth].waitForResponse(/api\/shapes/)).json();
    assert.deepEqual([...new Set(shapes.map((it) => it.entity))], [`${nth + 1}v1`]);
    assert.ok(shapes.some((it) => it.category === 'fatigue'));
  }
});

test('the world shows its mesh, and one floor at a time', async (context) => {
  const { page } = await open(context, 'guards', '--paused');
  await shows(page, '#layers', 'navigation mesh');
  await comesTo(() => page.locator('#floor option').allTextContents(), ['All floors', 'Floor at 3 m', 'Floor at 0 m']);
  const inked = () => page.locator('#map').evaluate((map) => map.getContext('2d').getImageData(0, 0, map.width, map.height).data.filter((it, at) => at % 4 === 2 && it > 40).length);
  await shows(page, '#legend', /^captain1guard5$/);
  const whole = await inked();
  await field(page, 'Floor').selectOption('3');
  await shows(page, '#legend', /^guard2$/);
  await comesTo(async () => await inked() < 0.7 * whole, true);
  await select(page, '0v1');
  await button(page, 'Locate').click();
  await shows(page, '#legend', /^captain1guard3$/);
});

test('at half a screen nothing covers a control, and the graph has room', async (context) => {
  const { page, api } = await open(context, 'guards');
  await api('entities/1v1/log', { enabled: true });
  await select(page, '1v1');
  for (const width of [960, 768]) {
    await page.setViewportSize({ width, height: 900 });
    await tab(page, 'World');
    await page.locator('#log').waitFor();
    const covered = await page.locator('header :is(a, button, select), #view-world :is(#top, #log > .row) :is(button, select, input):enabled').evaluateAll((all) => all.filter((it) => {
      const { left, right, top, bottom } = it.getBoundingClientRect();
      return [left + 2, right - 2].some((x) => !it.contains(document.elementFromPoint(x, (top + bottom) / 2)));
    }).map((it) => it.outerHTML));
    assert.deepEqual(covered, []);
    await tab(page, 'Processors');
    await page.locator('.node').first().waitFor();
    assert.ok((await page.locator('#graph').boundingBox()).width > 0.6 * width);
  }
});
