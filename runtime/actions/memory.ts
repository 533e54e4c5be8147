import { RefTable } from "./ui/refs.ts";
import type { Screen } from "./ui/screen.ts";

/** What callers have been told of one device's screen. It outlasts a reset, as their own knowledge does. */
export class Memory {
  refs = new RefTable();
  /** What `observe` compares with. */
  shown: Screen | undefined;

  /** Gives a screen its refs, because a caller is about to see them. */
  show(screen: Screen): Screen {
    return (this.shown = this.refs.assign(screen));
  }
}
