import { readGeometry } from "../../android/geometry.ts";
import type { Device } from "../device.ts";
import type { Geometry } from "../protocol.ts";
import { json, type Route } from "../route.ts";

/** What the viewer needs to place its picture.  */
export function geometryRoutes(device: Device): Route[] {
  // Callers who ask meanwhile get the same answer, so many of them cost the guest no more than one.
  let underWay: Promise<Geometry> | undefined;
  return [
    {
      method: "GET",
      path: "/api/geometry",
      needs: "viewer",
      async handle() {
        underWay ??= readGeometry(device.readyGuest).finally(() => (underWay = undefined));
        const { rotation, width, height } = await underWay;
        return json({ rotation, width, height } satisfies Geometry);
      },
    },
  ];
}
