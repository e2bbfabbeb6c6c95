// Drives the main views in headless Chromium, against running examples.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startExample } from './launch.js';
import { atFrame, button, exported, field, hasValue, open, select, shows, tab } from './user.js';

test('a click selects one of 100,000 entities, whose value changes with a step', async (context) => {
  const { page, api } = await open(context, 'crowd', '--agents', '100000');
  await shows(page, '#status', '100,000 entities');
  await page.locator('#map').click();
  const handle = (await page.locator('#entity h2').textContent()).replace('Entity ', '');
  assert.match(await field(page, 'Transform.position').inputValue(), /^[\d.]+, [\d.]+, 0\.0$/);

  await button(page, 'Pause').click();
  await button(page, 'Resume').waitFor();
  const truth = async () => (await api(`entities/${handle}`)).types.find((it) => it.name === 'Transform').fields[0].input;
  const [{ frame }, before] = [await api('status'), await truth()];
  await atFrame(page, frame);
  await hasValue(page, 'Transform.position', before);

  await button(page, 'Step').click();
  await atFrame(page, frame + 1);
  const next = await truth();
  assert.notEqual(next, before);
  await hasValue(page, 'Transform.position', next);

  await button(page, 'Resume').click();
  await page.waitForFunction((least) => Number(document.getElementById('frame').textContent.replaceAll(',', '')) > least, frame + 3);
});

test('an entity is found, edited, located, and clicked again', async (context) => {
  const { page, api } = await open(context, 'crowd', '--agents', '200', '--debug-paused');
  await select(page, '17v1');
  await field(page, 'Radius.0').fill('wide');
  await page.keyboard.press('Enter');
  await shows(page, '#notice', 'Radius.0 must be a finite number');
  await field(page, 'Transform.position').fill('-50, -60, 0');
  await page.keyboard.press('Enter');
  await shows(page, '#found td', '-60.00');
  assert.deepEqual((await api('entities/17v1')).position, [-50, -60]);

  await button(page, 'Locate').click();
  await shows(page, '#ruler', /^10 m$/);
  await button(page, 'Deselect').click();
  await page.waitForFunction(() => {
    const map = document.getElementById('map');
    return map.getContext('2d').getImageData(map.width / 2, map.height / 2, 1, 1).data[2] > 200;
  });
  await page.locator('#map').click();
  await shows(page, '#entity h2', 'Entity 17v1');
});

test('the other views show the simulation, and a processor can be switched off', async (context) => {
  const { page, api } = await open(context, 'crowd', '--agents', '2000');
  await page.getByLabel('Colour by').selectOption({ label: 'Velocity.length' });
  await shows(page, '#legend', 'Velocity.length');
  await shows(page, '#layers', 'walls');
  await tab(page, 'Archetypes');
  await shows(page, '#view-archetypes .card', 'position Vec3');

  await tab(page, 'Timeline');
  await shows(page, '#view-timeline td', 'integrate');
  assert.ok((await exported(page)).some((event) => event.name === 'integrate' && event.dur > 0));

  await select(page, '5v1');
  await tab(page, 'Processors');
  await button(page, 'integrate').first().click();
  await shows(page, '#processor', 'Runs on 5v1');
  await button(page, 'Switch off').click();
  await shows(page, '#processor .card', 'it is switched off');
  assert.equal((await api('processors')).items.find((it) => it.name === 'integrate').enabled, false);
});

test('the slider of the visual log goes back in time', async (context) => {
  const { page, api } = await open(context, 'crowd', '--agents', '200', '--debug-paused');
  await select(page, '3v1');
  await button(page, 'Record').click();
  await button(page, 'Recording').waitFor();
  await button(page, 'Locate').click();
  const places = [];
  // The agent stands until its flow field is ready.
  while (new Set(places).size < 3 && places.length < 40) {
    const frame = places.length + 1;
    await button(page, 'Step').click();
    await atFrame(page, frame);
    places.push((await api('entities/3v1')).types.find((it) => it.name === 'Transform').text);
  }
  await page.locator(`#log-slider[max="${places.length}"]`).fill(`${places.length - 1}`);
  await shows(page, '#entity', `As it was after frame ${places.length - 1}`);
  assert.notEqual(places.at(-2), places.at(-1));
  await shows(page, '#entity', places.at(-2));
});

test('names and values stay text in every view', async (context) => {
  const { page } = await open(context, 'crowd', '--agents', '200');
  const markup = '<img src=x id=injected>';
  const spoil = (key, value) => (['name', 'text', 'category', 'input'].includes(key) && typeof value === 'string' ? markup + value : value);
  await page.route(/api\/(entities|archetypes|processors|timeline|types|shapes)/, async (route) => {
    const text = await route.fetch().then((response) => response.text()).catch(() => null);
    await (text === null ? route.abort() : route.fulfill({ json: JSON.parse(text, spoil) }));
  });
  await select(page, '3v1');
  await shows(page, '#entity', markup);
  for (const name of ['Archetypes', 'Processors', 'Timeline', 'World']) {
    await tab(page, name);
    await shows(page, `#view-${name.toLowerCase()}`, markup);
    assert.equal(await page.locator('#injected').count(), 0);
  }
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});

test('a run that is watched and stepped ends with the checksum of one that is not', async (context) => {
  const flags = ['--agents', '3000', '--frames', '60', '--json'];
  const { page, example } = await open(context, 'crowd', ...flags, '--debug-paused');
  await page.locator('#layers [data-key=routes]').getByText('all').click();
  await select(page, '9v1');
  await button(page, 'Step').click();
  await atFrame(page, 1);
  await button(page, 'Resume').click();
  const [watched, alone] = [await example.output, await startExample('crowd', flags).output].map((it) => JSON.parse(it));
  assert.equal(watched.checksum, alone.checksum);
  await shows(page, '#notice', 'The program has ended');
});

test('the city shows its lanes, its viewer and its levels of detail', async (context) => {
  const { page, api } = await open(context, 'city', '--pedestrians', '200', '--vehicles', '50', '--parked', '50');
  await shows(page, '#layers', 'lanes');
  await shows(page, '#layers', 'viewers');
  await shows(page, '#layers', 'lights');
  assert.ok((await api('scenery')).shapes.filter((it) => it.category === 'lanes').length > 100);
  await page.getByLabel('Colour by').selectOption({ label: 'SimulationLod' });
  await shows(page, '#legend', /High|Medium|Low|Off/);
  const [walker] = (await api('entities?q=LaneFollower')).items;
  await select(page, walker.entity);
  await shows(page, '#entity', /(walks|waits) on lane \d+/);
});
