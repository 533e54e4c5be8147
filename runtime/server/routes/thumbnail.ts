import type { ActionService } from "../actions/service.ts";
import type { Reply, Route } from "../route.ts";

const LONGEST_SIDE = 480;
const TIMEOUT_MS = 30_000;

/** A small picture of the screen. Onlookers share one, so that they cost its holder little. */
export function thumbnailRoute(actions: Pick<ActionService, "call">): Route {
  let underWay: Promise<Reply> | undefined;
  const take = async (): Promise<Reply> => {
    const args = { maxSize: LONGEST_SIDE, format: "jpeg" };
    const { image } = await actions.call("screenshot", args, AbortSignal.timeout(TIMEOUT_MS));
    return { type: "image/jpeg", body: Buffer.from(image as string, "base64") };
  };
  return {
    method: "GET",
    path: "/api/thumbnail",
    needs: "viewer",
    handle: () => (underWay ??= take().finally(() => (underWay = undefined))),
  };
}
