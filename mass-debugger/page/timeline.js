// The last frames, and one of them by thread.

import { get } from './api.js';
import { nthColour } from './colours.js';
import { byId, count, counted, duration, el, meter, pickRow, roundStep, rounded, show, svg, swatch, table } from './dom.js';
import { update } from './state.js';

const view = byId('view-timeline', HTMLElement);
const [MARGIN, CHART, SPAN] = [70, 70, 26];

/** Once a frame is picked, the view stands still. @type {{ timeline: Timeline, frame: TimelineFrame } | null} */
let held = null;

/** @param {Span} span */
const colourOf = ({ processor }) => (processor === null ? '#8f9bad' : nthColour(processor));

/** @param {number | null} processor */
const open = (processor) => void (processor !== null && update({ processor }, 'processors'));

/** @param {TimelineFrame} frame */
const fate = ({ rerun, undone }) => `${rerun ? ', run again' : ''}${undone ? ', undone by a rollback' : ''}`;

/** Saves the frames on screen as `timeline/trace` would have, which by now has later ones. @param {Timeline} timeline */
function exportTrace({ threads, frames }) {
  /** @param {string} name @param {string} cat @param {number} tid @param {Span | TimelineFrame} time */
  const event = (name, cat, tid, time) => ({ ph: 'X', name, cat, pid: 1, tid, ts: time.start_us, dur: time.duration_us });
  const traceEvents = [
    ...threads.map((name, tid) => ({ ph: 'M', name: 'thread_name', pid: 1, tid, args: { name } })),
    ...frames.flatMap((frame) => [
      event(`frame ${frame.frame}${frame.rerun ? ' again' : ''}`, 'frame', 0, frame),
      ...frame.spans.map((span) => event(span.name, span.kind, span.thread, span)),
    ]),
  ];
  const href = URL.createObjectURL(new Blob([JSON.stringify({ displayTimeUnit: 'ms', traceEvents })], { type: 'application/json' }));
  el('a', { href, download: 'mass-trace.json' }).dispatchEvent(new MouseEvent('click'));
  URL.revokeObjectURL(href);
}

/** @param {Timeline} timeline @param {TimelineFrame} chosen @param {number} width */
function chart(timeline, chosen, width) {
  const longest = Math.max(...timeline.frames.map((it) => it.duration_us), 1e-3);
  const pitch = (width - MARGIN) / 120;
  return svg('svg', { width, height: CHART + 4 },
    svg('text', { class: 'dim', x: 0, y: 10 }, duration(longest / 1000)),
    svg('text', { class: 'dim', x: 0, y: CHART }, '0'),
    timeline.frames.map((frame, nth) => {
      const height = Math.max(2, (CHART * frame.duration_us) / longest);
      return svg('rect', {
        class: ['bar', frame.rerun && 'rerun', frame.undone && 'undone', frame === chosen && 'on'].filter(Boolean).join(' '),
        x: MARGIN + nth * pitch, y: CHART - height, width: Math.max(pitch - 1, 1), height,
        onclick: () => { held = { timeline, frame }; update({}); },
      }, svg('title', {}, `frame ${count(frame.frame)}${fate(frame)}: ${duration(frame.duration_us / 1000)}`));
    }));
}

/** @param {string[]} threads @param {TimelineFrame} frame @param {number} width */
function lanes(threads, frame, width) {
  const length = Math.max(frame.duration_us, 1e-3);
  const scale = (width - MARGIN) / length;
  let top = 20;
  const drawn = threads.map((name, thread) => {
    /** A thread that waits helps others, so spans can lie inside each other. @type {number[]} */
    let ends = [];
    let rows = 1;
    const spans = frame.spans.filter((span) => span.thread === thread).map((span) => {
      ends = [...ends.filter((end) => end > span.start_us), span.start_us + span.duration_us];
      rows = Math.max(rows, ends.length);
      const [x, y, long] = [MARGIN + (span.start_us - frame.start_us) * scale, top + 3 + (ends.length - 1) * SPAN, span.duration_us * scale];
      const letters = Math.floor((long - 8) / 6.3);
      return svg('g', { class: 'span', opacity: span.kind === 'helper' ? 0.7 : 1, onclick: () => open(span.processor) },
        svg('title', {}, `${span.name}${span.kind === 'helper' ? ' (helping)' : ''}${span.loop === null ? '' : ', its share of a fused loop'}: ${duration(span.duration_us / 1000)}`),
        svg('rect', { x, y, width: Math.max(long - 1, 1), height: SPAN - 2, rx: 3, fill: colourOf(span) }),
        span.loop !== null && svg('path', { class: 'loop', d: `M${x} ${y + SPAN - 2}h${long}` }),
        letters > 3 && svg('text', { x: x + 5, y: y + 16 }, letters < span.name.length ? `${span.name.slice(0, letters - 1)}…` : span.name));
    });
    const lane = [svg('rect', { class: 'lane', x: MARGIN, y: top, width: width - MARGIN, height: rows * SPAN + 4 }), svg('text', { x: 0, y: top + 19 }, name), spans];
    top += rows * SPAN + 8;
    return lane;
  });
  const step = roundStep(length / 5);
  const ticks = Array.from({ length: Math.ceil((0.95 * length) / step) }, (_, nth) => [
    svg('path', { class: 'tick', d: `M${MARGIN + nth * step * scale} 2V${top}` }),
    svg('text', { class: 'dim', x: MARGIN + nth * step * scale + 4, y: 12 }, nth === 0 ? '0' : step < 100 ? `${rounded(nth * step)} µs` : `${rounded((nth * step) / 1000)} ms`),
  ]);
  return svg('svg', { width, height: top }, ticks, drawn);
}

/** @param {Timeline} timeline @param {TimelineFrame} chosen */
function totals({ frames }, chosen) {
  /** @type {Map<number | null, { span: Span, own: Float64Array, helped: number }>} */
  const sums = new Map();
  frames.forEach(({ spans }, nth) => spans.forEach((span) => {
    const sum = sums.get(span.processor) ?? { span, own: new Float64Array(frames.length), helped: 0 };
    sums.set(span.processor, sum);
    if (span.kind === 'helper') sum.helped += span.duration_us / 1000 / frames.length;
    else sum.own[nth] += span.duration_us / 1000;
  }));
  const rows = [...sums.values()].map((it) => ({ ...it, mean: it.own.reduce((a, b) => a + b) / frames.length })).sort((a, b) => b.mean - a.mean);
  const whole = frames.reduce((sum, it) => sum + it.duration_us, 0) / 1000 / frames.length;
  return table(['Processor', '#This frame', '#Mean', '#Longest', '#Help from other threads', '#Share of a frame'], rows.map(({ span, own, mean, helped }) =>
    pickRow(false, () => open(span.processor),
      el('td', {}, swatch(colourOf(span)), span.name),
      [own[frames.indexOf(chosen)], mean, Math.max(...own), helped].map((ms) => el('td.number', {}, ms > 0 && duration(ms))),
      el('td.number', {}, meter(mean / whole), `${Math.round((100 * mean) / whole)}%`.padStart(4, '\u2007')))));
}

export async function refresh() {
  /** @type {Timeline} */
  const timeline = held?.timeline ?? await get('timeline');
  const frame = held?.frame ?? timeline.frames.at(-1);
  if (!frame) {
    show(view, el('p.empty', {}, 'No frame has run since this page was opened. Step or resume to record some.'));
    return;
  }
  const width = Math.max(view.clientWidth - 40, 300);
  show(view,
    el('div.row', { style: 'margin-bottom:10px' },
      el('span.dim.grow', {}, `${held ? 'Held:' : 'The last'} ${counted(timeline.frames.length, 'frame')}. Click one to hold it.`,
        timeline.frames.some((it) => it.rerun || it.undone) && ' Orange ones were run again after a rollback, and pale ones were undone.'),
      held && el('button.on', { onclick: () => { held = null; update({}); } }, 'Back to now'),
      el('button', { onclick: () => exportTrace(timeline), title: 'For Perfetto or chrome://tracing' }, 'Export as Chrome trace')),
    chart(timeline, frame, width),
    el('h3', {}, `Frame ${count(frame.frame)}${fate(frame)}${fate(frame) && ','} by thread: `, el('span', { style: 'text-transform:none' }, duration(frame.duration_us / 1000))),
    lanes(timeline.threads, frame, width),
    el('p.dim', {}, frame.spans.some((span) => span.loop !== null) && 'Underlined processors are fused: they took turns chunk by chunk, and each is drawn as its share of the loop.'),
    el('h3', {}, 'By processor'),
    totals(timeline, frame));
}
