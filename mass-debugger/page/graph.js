// The graph of one phase, in rows from top to bottom.

import { nthColour } from './colours.js';
import { duration, svg } from './dom.js';

const [HEIGHT, ROW, GAP] = [40, 80, 14];

// A processor, or the point at which an edge passes through a row.
/** @typedef {{ processor?: Processor, row: number, x: number, width: number, above: Spot[] }} Spot */

/** Each processor's edges, without those that a chain of others implies. @param {Processor[]} processors */
function essentialEdges(processors) {
  /** @type {Map<number, Set<number>>} */
  const ancestors = new Map();
  return new Map(processors.map(({ id, after }) => {
    const indirect = new Set(after.flatMap((edge) => [...ancestors.get(edge.id) ?? []]));
    ancestors.set(id, new Set([...indirect, ...after.map((edge) => edge.id)]));
    return [id, after.filter((edge) => !indirect.has(edge.id))];
  }));
}

/** Puts each spot of a row under the middle of those above it, as far as its neighbours let it. @param {Spot[]} row */
function place(row) {
  for (const spot of row) spot.x = spot.above.reduce((sum, it) => sum + it.x, 0) / (spot.above.length || 1);
  row.sort((a, b) => a.x - b.x);
  let [edge, pushed] = [-Infinity, 0];
  for (const spot of row) {
    const x = Math.max(spot.x, edge + spot.width / 2);
    [pushed, spot.x, edge] = [pushed + x - spot.x, x, x + spot.width / 2 + GAP];
  }
  for (const spot of row) spot.x -= pushed / row.length;
}

/** @param {Processor[]} processors In the order of the graph. @param {boolean} allEdges */
function arrange(processors, allEdges) {
  const essential = essentialEdges(processors);
  /** @type {Map<number, Spot>} */
  const spots = new Map();
  /** @type {Spot[][]} */
  const rows = [];
  /** @param {Spot} spot */
  const add = (spot) => { (rows[spot.row] ??= []).push(spot); return spot; };
  /** @type {{ edge: Edge, to: Processor, way: Spot[] }[]} */
  const lines = [];
  for (const processor of processors) {
    const edges = allEdges ? processor.after : essential.get(processor.id) ?? [];
    // Those that stand alone, such as observers, are stacked so that the picture stays narrow.
    const first = processor.in_graph ? 0 : rows.length;
    const row = Math.max(first, ...edges.map((edge) => (spots.get(edge.id)?.row ?? 0) + 1));
    const spot = add({ processor, row, x: 0, width: Math.max(processor.fused ? 156 : 132, 40 + 6.7 * processor.name.length), above: [] });
    spots.set(processor.id, spot);
    for (const edge of edges) {
      const way = [spots.get(edge.id) ?? spot];
      for (let next = way[0].row + 1; next < row; next++) way.push(add({ row: next, x: 0, width: 2, above: way.slice(-1) }));
      spot.above.push(...way.slice(-1));
      lines.push({ edge, to: processor, way: [...way, spot] });
    }
  }
  rows.forEach(place);
  return { spots: rows.flat(), lines, rows: rows.length };
}

/** The types that an edge is about, or else its first reason. @param {Edge} edge */
function gist({ reasons }) {
  const types = [...new Set(reasons.filter((it) => it.includes(': ')).map((it) => it.split(': ')[0]))];
  return types.length > 0 ? types[0] + (types.length > 1 ? ` +${types.length - 1}` : '') : reasons[0];
}

/**
 * @param {Processor[]} processors
 * @param {{ allEdges: boolean, chosen: number | null, verdicts: Verdict[] | null, choose: (id: number) => void }} options
 */
export function phaseGraph(processors, { allEdges, chosen, verdicts, choose }) {
  const { spots, lines, rows } = arrange(processors, allEdges);
  const pitch = lines.length > 0 ? ROW : HEIGHT + 8;
  const left = Math.min(...spots.map((it) => it.x - it.width / 2)) - 2;
  const width = Math.max(...spots.map((it) => it.x + it.width / 2)) + 2 - left;
  const height = (rows - 1) * pitch + HEIGHT + 4;

  const edges = lines.map(({ edge, to, way }) => {
    let d = `M${way[0].x} ${way[0].row * pitch + HEIGHT}`;
    way.slice(1).forEach(({ x, row, processor }, at) => {
      const [top, middle] = [row * pitch, row * pitch - (pitch - HEIGHT) / 2];
      d += `C${way[at].x} ${middle} ${x} ${middle - 6} ${x} ${top - 6}V${processor ? top : top + HEIGHT}`;
      if (processor) d += 'm-3.5 -6l3.5 6l3.5 -6';
    });
    const isOn = chosen === to.id || chosen === edge.id;
    const isPlain = !allEdges && way.length === 2 && way[1].above.length === 1;
    return svg('g', { class: ['edge', isOn && 'on', edge.ambiguous && 'ambiguous'].filter(Boolean).join(' ') },
      svg('title', {}, `${way[0].processor?.name} → ${to.name}\n${edge.reasons.join('\n')}`),
      svg('path', { d }),
      (isPlain || (isOn && !allEdges)) && svg('text', { class: 'dim', 'text-anchor': 'middle', x: (way[0].x + 2 * way[1].x) / 3, y: way[1].row * pitch - 19 }, gist(edge)));
  });
  const nodes = spots.map(({ processor: it, x, row, width }) => {
    if (!it) return null;
    const verdict = verdicts?.find(({ id }) => id === it.id);
    const loop = processors.filter((other) => other.loop === it.loop);
    const facts = it.enabled ? [it.ms !== null && duration(it.ms), it.fused ? `fused, ${loop.indexOf(it) + 1} of ${loop.length}` : it.parallel && 'parallel'] : ['switched off'];
    return svg('g', {
      class: ['node', it.id === chosen && 'on', !it.enabled && 'off'].filter(Boolean).join(' '),
      transform: `translate(${x - width / 2} ${row * pitch})`, tabindex: 0, role: 'button', 'aria-label': it.name,
      onclick: () => choose(it.id), onkeydown: (/** @type {KeyboardEvent} */ event) => void (event.key === 'Enter' && choose(it.id)),
    },
    svg('rect', { width, height: HEIGHT, rx: 6 }),
    it.loop !== null && svg('path', { class: 'loop', d: `M3 5V${HEIGHT - 5}`, stroke: nthColour(it.loop) }, svg('title', {}, `One loop: ${loop.map((other) => other.name).join(', ')}`)),
    svg('text', { x: 10, y: 17 }, it.name),
    svg('text', { x: 10, y: 32, class: 'dim' }, facts.filter(Boolean).join(' · ') || `for each ${it.grain}`),
    verdict && svg('circle', { class: verdict.verdict, cx: width - 11, cy: 13, r: 4 }, svg('title', {}, verdict.reasons.join('\n') || 'It matches the selected entity.')));
  });
  return svg('svg', { width, height, viewBox: `${left} -2 ${width} ${height}`, style: `max-width:100%;min-width:${0.7 * width}px;height:auto` }, edges, nodes);
}
