// Drawing debug shapes.

/** @typedef {import('./camera.js').Camera} Camera */

const MOST_TEXTS = 400;

/** @param {Path2D} path @param {Camera} camera @param {Shape} shape */
function trace(path, camera, { kind, at }) {
  const [x, y] = [camera.screenX(at[0]), camera.screenY(at[1])];
  if (kind === 'circle') {
    const radius = Math.max(at[2] * camera.scale, 1.5);
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
    return;
  }
  const [endX, endY] = [camera.screenX(at[2]), camera.screenY(at[3])];
  if (kind === 'rect') {
    path.rect(x, endY, endX - x, y - endY);
    return;
  }
  path.moveTo(x, y);
  path.lineTo(endX, endY);
  const length = Math.hypot(endX - x, endY - y);
  if (kind === 'arrow' && length > 4) {
    const [backX, backY] = [x - endX, y - endY].map((it) => it * Math.min(7 / length, 0.4));
    path.moveTo(endX + backX - backY / 2, endY + backY + backX / 2);
    path.lineTo(endX, endY);
    path.lineTo(endX + backX + backY / 2, endY + backY - backX / 2);
  }
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} x @param {number} y @param {string} colour */
export function label(context, text, x, y, colour) {
  Object.assign(context, { font: '12px Inter, system-ui, sans-serif', lineWidth: 3, lineJoin: 'round', strokeStyle: '#0e1116', fillStyle: colour });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/**
 * @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Shape[]} shapes
 * @param {(category: string) => string} colourOf
 * @param {{ width: number, solid?: boolean }} look With `solid`, boxes are filled.
 */
export function drawShapes(context, camera, shapes, colourOf, { width, solid }) {
  /** @type {Map<string, { lines: Path2D, boxes: Path2D }>} */
  const inks = new Map();
  const texts = [];
  for (const shape of shapes) {
    const colour = shape.colour ?? colourOf(shape.category);
    if (shape.kind === 'text') texts.push({ colour, shape });
    if (shape.kind === 'text' || shape.kind === 'note') continue;
    const ink = inks.get(colour) ?? { lines: new Path2D(), boxes: new Path2D() };
    inks.set(colour, ink);
    trace(solid && shape.kind === 'rect' ? ink.boxes : ink.lines, camera, shape);
  }
  for (const [colour, { lines, boxes }] of inks) {
    Object.assign(context, { lineWidth: width, strokeStyle: colour, fillStyle: `${colour}55` });
    context.fill(boxes);
    context.stroke(lines);
  }
  for (const { colour, shape: { text, at } } of texts.slice(0, MOST_TEXTS)) {
    label(context, text ?? '', camera.screenX(at[0]) + 12, camera.screenY(at[1]) + 18, colour);
  }
}

/** Marks the selected entity. @param {CanvasRenderingContext2D} context @param {Camera} camera @param {number[]} point @param {string} name */
export function drawMarker(context, camera, point, name) {
  const [x, y] = [camera.screenX(point[0]), camera.screenY(point[1])];
  context.beginPath();
  context.arc(x, y, 11, 0, 2 * Math.PI);
  for (const [strokeStyle, lineWidth] of [['#0e1116', 4], ['#ffffff', 1.5]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
  label(context, name, x + 13, y - 10, '#ffffff');
}
