// The graph of each phase, and the panel of one processor.

import { get, getAll, unlessMissing } from './api.js';
import { archetypeColour } from './colours.js';
import { byId, count, counted, duration, el, hindrance, link, pager, show, swatch, wrappable } from './dom.js';
import { phaseGraph } from './graph.js';
import { act, archetypeName, state, update } from './state.js';

const ARCHETYPES = 20;
let allEdges = false;
let archetypePage = { of: -1, offset: 0 };

/** @param {number} processor */
const choose = (processor) => update({ processor });

/** @param {string} title @param {{ other: Processor, edge: Edge }[]} edges */
function edgeList(title, edges) {
  return el('div', {}, edges.length > 0 && [el('h3', {}, title), edges.map(({ other, edge }) => el('div.item', {},
    link(other.name, () => choose(other.id)),
    edge.ambiguous && el('span.warn', { title: 'No order is stated, so the order of adding decides.' }, ' · order not stated'),
    edge.reasons.map((reason) => el('div.dim', {}, reason))))]);
}

/** @param {Processor} it @param {Processor[]} all @param {ProcessorDetails} details @param {Verdict | undefined} verdict */
function panel(it, all, { requirements, archetypes }, verdict) {
  const followers = all.flatMap((other) => other.after.filter(({ id }) => id === it.id).map((edge) => ({ other, edge })));
  // One that runs once a frame decides itself whom of its queries it visits.
  const words = it.grain === 'frame' ? { runs: 'A query of it matches', waits: 'A query of it sometimes matches', skips: 'Does not match' }
    : { runs: 'Runs on', waits: 'Sometimes runs on', skips: 'Does not run on' };
  const needs = requirements.filter(({ text }) => text !== 'a query');
  return [
    el('div.row', {}, el('h2.grow', { title: it.path }, wrappable(it.name)),
      it.in_graph && el('button', { class: !it.enabled && 'on', onclick: () => act(`processors/${it.id}/enabled`, { enabled: !it.enabled }) },
        it.enabled ? 'Switch off' : 'Switch on')),
    el('p.dim', {}, [it.phase, ...it.groups, `once for each ${it.grain === 'shared' ? 'shared value' : it.grain}`, it.parallel && 'parallel', it.ms !== null && duration(it.ms)].filter(Boolean).join(' · ')),
    el('div', {}, [it, all[it.id + 1]].map((own) => own?.fusion && el('p.dim', {}, `${own.name} is ${own.fusion}.`))),
    el('div', {}, verdict && el('div.card', { style: 'margin-top:10px' },
      el('b', { class: verdict.verdict }, `${words[verdict.verdict]} ${state.entity}`), verdict.reasons.map((reason) => el('div', {}, hindrance(reason))))),
    el('h3', {}, 'Requirements'),
    el('div', {}, needs.map(({ parameter, text, usage }, at) => el('div.field', {},
      el('span.code.dim', {}, parameter !== needs[at - 1]?.parameter && parameter),
      el('span', { class: ['write', 'concurrent'].includes(usage) && 'warn' }, wrappable(text.replaceAll('`', '')))))),
    el('h3', {}, `Matches ${counted(it.entities, 'entity', 'entities')}`),
    el('div', {}, archetypes.items.map((archetype) => el('div.row', {},
      el('span.grow', {}, swatch(archetypeColour(archetype)), link(archetypeName(archetype), () => update({ archetype: archetype.id }, 'archetypes'))),
      el('span.dim.number', {}, count(archetype.entities)))),
    pager(archetypes, ARCHETYPES, (offset) => { archetypePage = { of: it.id, offset }; update({}); })),
    edgeList('Waits for', it.after.map((edge) => ({ other: all[edge.id], edge }))),
    edgeList('Is waited for by', followers),
  ];
}

export async function refresh() {
  const [id, entity] = [state.processor ?? 0, state.entity];
  /** @type {[Processor[], ProcessorDetails | null, Verdict[] | null]} */
  const [all, details, verdicts] = await Promise.all([
    getAll('processors'),
    unlessMissing(get(`processors/${id}`, { limit: ARCHETYPES, offset: archetypePage.of === id ? archetypePage.offset : 0 })),
    entity === null ? null : unlessMissing(getAll(`entities/${entity}/processors`)),
  ]);
  const phases = [...new Set(all.map((it) => it.phase))].map((phase) => el('div.card', {}, el('h3', {}, phase),
    phaseGraph(all.filter((it) => it.phase === phase), { allEdges, chosen: id, verdicts, choose })));
  const key = Object.entries({ runs: `matches ${entity}`, waits: 'sometimes', skips: 'does not' });
  show(byId('graph', HTMLElement),
    el('div.row', {},
      el('span.dim.grow', {}, verdicts ? key.map(([look, words]) => [el('span', { class: look }, '● '), `${words} \u2002`])
        : 'A dashed edge is a conflict without a stated order, and a bar marks a fused loop. Select an entity to see which processors match it.'),
      el('button', { class: allEdges && 'on', title: 'Also show the edges that others imply', onclick: () => { allEdges = !allEdges; update({}); } }, 'All edges'),
      el('a.number', { href: 'api/processors/text', target: '_blank' }, 'As text')),
    el('div.phases', {}, phases));
  show(byId('processor', HTMLElement), details && all[id] ? panel(all[id], all, details, verdicts?.[id]) : el('p.empty', {}, 'The simulation has no processors.'));
}
