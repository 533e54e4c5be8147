import type { Geometry } from "../server/protocol.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Layout {
  /** Android's screen, upright and as large as fits. */
  frame: Size;
  /** The engine's whole picture before it is turned. It shares its centre with the frame. */
  picture: Size;
  degrees: number;
}

const scaled = ({ width, height }: Size, factor: number): Size => ({
  width: width * factor,
  height: height * factor,
});

const factorToFit = (size: Size, room: Size): number =>
  Math.min(room.width / size.width, room.height / size.height);

/**
 * The engine's picture never turns, and need not have the screen's shape: Android draws rotated
 * content sideways in it, and centres it between black bars. This undoes both.
 */
export function layOut(picture: Size, room: Size, geometry?: Geometry): Layout {
  const { rotation = 0 } = geometry ?? {};
  const upright = rotation % 2 === 1 ? { width: picture.height, height: picture.width } : picture;
  const content = geometry ? scaled(geometry, factorToFit(geometry, upright)) : upright;
  const zoom = factorToFit(content, room);
  return { frame: scaled(content, zoom), picture: scaled(picture, zoom), degrees: -90 * rotation };
}
