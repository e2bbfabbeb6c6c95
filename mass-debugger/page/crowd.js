// Drawing all entities, and finding one among them.

/** @typedef {import('./camera.js').Camera} Camera */

/** Up to this many in view are drawn as discs. More are single pixels, which is far quicker. */
const MOST_DISCS = 6000;
const RADIUS = 0.2;
const PICK_PIXELS = 14;

/** @param {string} colour */
function pixel(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(red, green, blue, 255).buffer)[0];
}

/** @type {ImageData | null} */
let image = null;

/**
 * @param {CanvasRenderingContext2D} context @param {ImageData} ground The scenery, as large as the canvas.
 * @param {Camera} camera @param {Places} places @param {import('./colours.js').Colours} colours
 */
export function drawCrowd(context, ground, camera, { points, count }, { palette, indexes }) {
  const [[left, bottom], [right, top]] = camera.area(0.01);
  /** @type {number[]} */
  const inView = [];
  for (let at = 0; at < count && inView.length <= MOST_DISCS; at++) {
    const x = points[2 * at], y = points[2 * at + 1];
    if (x >= left && x <= right && y >= bottom && y <= top) inView.push(at);
  }
  if (inView.length <= MOST_DISCS) {
    context.putImageData(ground, 0, 0);
    const radius = Math.min(Math.max(RADIUS * camera.scale, inView.length < 1500 ? 2.5 : 1.5), 9);
    for (const at of inView) {
      context.fillStyle = palette[indexes[at]];
      context.beginPath();
      context.arc(camera.screenX(points[2 * at]), camera.screenY(points[2 * at + 1]), radius, 0, 2 * Math.PI);
      context.fill();
    }
    return;
  }

  const { width, height } = ground;
  if (image?.width !== width || image.height !== height) image = new ImageData(width, height);
  image.data.set(ground.data);
  const [pixels, inks, density] = [new Uint32Array(image.data.buffer), Uint32Array.from(palette, pixel), width / camera.width];
  const scale = camera.scale * density;
  const side = Math.round(density * Math.min(Math.max(2 * RADIUS * camera.scale, count < 40_000 || camera.scale > 2 ? 2 : 1), 3));
  const [originX, originY] = [camera.screenX(0) * density - side / 2, camera.screenY(0) * density - side / 2];
  for (let at = 0; at < count; at++) {
    const x = originX + points[2 * at] * scale, y = originY - points[2 * at + 1] * scale;
    if (!(x >= 0 && x < width - side && y >= 0 && y < height - side)) continue;
    const corner = (y | 0) * width + (x | 0), ink = inks[indexes[at]];
    for (let row = 0; row < side; row++) {
      for (let column = 0; column < side; column++) pixels[corner + row * width + column] = ink;
    }
  }
  context.putImageData(image, 0, 0);
}

/** The position of the point nearest to a pixel, or -1 if none is near. @param {Float32Array} points @param {Camera} camera @param {number} left @param {number} top */
export function nearest(points, camera, left, top) {
  let [best, distance] = [-1, PICK_PIXELS];
  for (let at = 0; 2 * at < points.length; at++) {
    const away = Math.hypot(camera.screenX(points[2 * at]) - left, camera.screenY(points[2 * at + 1]) - top);
    if (away < distance) [best, distance] = [at, away];
  }
  return best;
}

/** The handle of the entity nearest to a pixel, if one is near. @param {Places} places @param {Camera} camera @param {number} left @param {number} top */
export function entityAt({ points, handles, context }, camera, left, top) {
  const at = nearest(points, camera, left, top);
  return at < 0 ? null : `${handles[2 * at]}v${handles[2 * at + 1]}${context ? `@${context}` : ''}`;
}

/** @param {Places} places @param {string | null} handle @returns {number[] | null} Its x, y and z. */
export function placeOf({ points, heights, handles, count }, handle) {
  if (handle === null) return null;
  const [index, serial] = handle.split(/[v@]/).map(Number);
  for (let at = 0; at < count; at++) {
    if (handles[2 * at] !== index || handles[2 * at + 1] !== serial) continue;
    return Number.isFinite(points[2 * at] + points[2 * at + 1]) ? [points[2 * at], points[2 * at + 1], heights[at] ?? 0] : null;
  }
  return null;
}
