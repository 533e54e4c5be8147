import { contains, isFocusable, type Widget } from "../ui/widget.ts";
import type { Point } from "./input.ts";
import type { System } from "./system.ts";

const TOUCH_SLOP = 16;
/** VelocityTracker looks this far back, and takes a pause this long for a stop. */
const [HORIZON_MS, STOPPED_MS] = [100, 40];
/** ViewConfiguration, in dp a second. */
const FLING = { least: 50, most: 8000 };

/** ViewConfiguration's DEFAULT_LONG_PRESS_TIMEOUT. */
export const longPressMs = ({ api }: System): number => (api >= 30 ? 400 : 500);

/** OverScroller's getSplineFlingDistance. The list goes there at once. */
function flingDistance(velocity: number, density: number): number {
  const speed = Math.min(Math.abs(velocity), (FLING.most * density) / 160);
  if (speed < (FLING.least * density) / 160) return 0;
  const friction = 0.015 * 9.80665 * 39.37 * density * 0.84;
  const rate = Math.log(0.78) / Math.log(0.9);
  return Math.sign(velocity) * friction * ((0.35 * speed) / friction) ** (rate / (rate - 1));
}

const at = ({ x, y }: Point) => `${Math.round(x)} ${Math.round(y)}`;

/** One finger, from where it lands to where it lifts. */
export class Gesture {
  private readonly target?: Widget;
  private readonly focus: number;
  private readonly scroller?: Widget;
  private readonly timer?: NodeJS.Timeout;
  private readonly samples: (Point & { time: number })[];
  private moved = false;
  private held = false;

  constructor(
    private readonly system: System,
    private readonly from: Point,
  ) {
    const { widgets } = system.screens;
    const under = widgets.filter((widget) => contains(widget, from));
    const target = under.findLast((widget) => widget.onTap ?? widget.onLongPress ?? widget.field);
    this.target = target?.disabled ? undefined : target;
    this.focus = widgets.filter(isFocusable).findIndex((widget) => widget === target);
    this.scroller = under.findLast(({ onScroll }) => onScroll);
    this.samples = [{ ...from, time: Date.now() }];
    if (this.target?.onLongPress) this.timer = setTimeout(() => this.hold(), longPressMs(system));
  }

  move(point: Point): void {
    const last = this.moved ? (this.samples.at(-1) ?? this.from) : this.from;
    if (point.x === last.x && point.y === last.y) return;
    this.samples.push({ ...point, time: Date.now() });
    this.moved ||= Math.hypot(point.x - this.from.x, point.y - this.from.y) >= TOUCH_SLOP;
    if (!this.moved) return;
    this.cancel();
    if (!this.scroller) return;
    this.scroller.onScroll?.(last.y - point.y);
    this.system.emit("redraw");
  }

  cancel(): void {
    clearTimeout(this.timer);
  }

  /** Returns what it came to, for the log. */
  lift(point: Point): string {
    const { screens } = this.system;
    const { target, from } = this;
    this.move(point);
    this.cancel();
    if (this.held) {
      target?.onDrop?.(point);
      return this.moved ? `drag ${at(from)} ${at(point)}` : `long-press ${at(point)}`;
    }
    if (this.moved) {
      screens.keyguard = false;
      this.scroller?.onScroll?.(flingDistance(this.velocity(), screens.density));
      return `swipe ${at(from)} ${at(point)}`;
    }
    // In touch mode only a field takes focus. A view with no long press takes any press for a click.
    if (target?.field && screens.app) {
      screens.app.focus = this.focus;
      Object.assign(target.field, { cursor: target.field.value.length, allSelected: false });
    }
    target?.onTap?.();
    return `tap ${at(point)}`;
  }

  private hold(): void {
    this.held = true;
    this.target?.onLongPress?.();
    this.system.emit("redraw");
  }

  private velocity(): number {
    const last = this.samples.at(-1);
    if (!last || Date.now() - last.time >= STOPPED_MS) return 0;
    const first = this.samples.find(({ time }) => last.time - time <= HORIZON_MS) ?? last;
    return first.time === last.time ? 0 : ((first.y - last.y) * 1000) / (last.time - first.time);
  }
}
