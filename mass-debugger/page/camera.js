// Which part of the ground the world view shows. On the screen, y points up.

export class Camera {
  x = 0;
  y = 0;
  /** CSS pixels to a unit of the world. */
  scale = 1;
  width = 1;
  height = 1;

  /** @param {number} x */
  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  screenY(y) {
    return (this.y - y) * this.scale + this.height / 2;
  }

  /** @param {number} left @param {number} top @returns {Point} */
  ground(left, top) {
    return [this.x + (left - this.width / 2) / this.scale, this.y - (top - this.height / 2) / this.scale];
  }

  /** The lower and the upper corner of the view, grown by a share of its size. @param {number} margin @returns {[Point, Point]} */
  area(margin) {
    const [across, down] = [this.width * margin, this.height * margin];
    return [this.ground(-across, this.height + down), this.ground(this.width + across, -down)];
  }

  /** Keeps the ground under that pixel in place. @param {number} factor @param {number} left @param {number} top */
  zoom(factor, left, top) {
    const [x, y] = this.ground(left, top);
    this.scale = Math.min(Math.max(this.scale * factor, 1e-5), 1e4);
    const [movedX, movedY] = this.ground(left, top);
    this.x += x - movedX;
    this.y += y - movedY;
  }

  /** Shows all of the points, and says whether there were any. @param {Float32Array} points Each x, then its y. */
  fit(points) {
    let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
    for (let at = 0; at < points.length; at += 2) {
      const [x, y] = [points[at], points[at + 1]];
      if (!Number.isFinite(x + y)) continue;
      [left, right, bottom, top] = [Math.min(left, x), Math.max(right, x), Math.min(bottom, y), Math.max(top, y)];
    }
    if (left > right) return false;
    [this.x, this.y] = [(left + right) / 2, (bottom + top) / 2];
    this.scale = Math.max(1e-5, 0.92 * Math.min(this.width / Math.max(right - left, 10), this.height / Math.max(top - bottom, 10)));
    return true;
  }

  /**
   * Lets the pointer pan and the wheel zoom.
   * @param {HTMLElement} element @param {(panned: boolean) => void} moved @param {(left: number, top: number) => void} clicked
   */
  steerWith(element, moved, clicked) {
    /** @type {{ left: number, top: number, panning: boolean } | null} */
    let grip = null;
    element.onpointerdown = (event) => {
      grip = event.button === 0 ? { left: event.offsetX, top: event.offsetY, panning: false } : null;
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = ({ offsetX: left, offsetY: top }) => {
      if (!grip || (!grip.panning && Math.hypot(left - grip.left, top - grip.top) < 4)) return;
      this.x -= (left - grip.left) / this.scale;
      this.y += (top - grip.top) / this.scale;
      grip = { left, top, panning: true };
      moved(true);
    };
    element.onpointerup = (event) => {
      if (grip && !grip.panning) clicked(event.offsetX, event.offsetY);
      grip = null;
    };
    element.onpointercancel = () => { grip = null; };
    element.addEventListener('wheel', (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      // A pinch on a touchpad comes as a wheel with the control key, in small steps.
      this.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
      moved(false);
    }, { passive: false });
  }
}
