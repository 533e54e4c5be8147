import { buffer } from "node:stream/consumers";
import type { FleetConnection } from "../../schemas/generated/fleet.ts";
import { finishesWithin } from "../host/deadline.ts";
import { Access } from "../server/access.ts";
import { listen } from "../server/addresses.ts";
import { badRequest } from "../server/errors.ts";
import { createDeviceServer } from "../server/http.ts";
import { DEFAULT_ADDRESS, localUrl } from "../server/protocol.ts";
import { json, type Route } from "../server/route.ts";
import { sessionRoute } from "../server/routes/sign-in.ts";
import { pageRoutes } from "../server/routes/viewer.ts";
import { newSecret } from "../server/token.ts";
import { send } from "./calls.ts";
import { membersOf, statusOf, type Member } from "./members.ts";
import type { MemberStatus, WallStatus } from "./protocol.ts";

/** JSON of the page's files by name, which scripts/bundle.ts puts here. */
declare const WALL_FILES: string;

/** A device that is slower than this is shown as it last was. */
const ANSWER_MS = 1500;
const PICTURE_TIMEOUT_MS = 40_000;

function watcherOf(member: Member): () => Promise<MemberStatus> {
  let latest: MemberStatus = { name: member.name, state: "unreachable" };
  let asking: Promise<unknown> | undefined;
  return async () => {
    asking ??= statusOf(member).then((status) => ([latest, asking] = [status, undefined]));
    await finishesWithin(asking, ANSWER_MS);
    return latest;
  };
}

function wallRoutes(connection: FleetConnection): Route[] {
  const members = membersOf(connection);
  const watchers = members.map(watcherOf);
  return [
    {
      method: "GET",
      path: "/api/status",
      needs: "viewer",
      async handle() {
        const devices = await Promise.all(watchers.map((watch) => watch()));
        return json({ name: connection.name, devices } satisfies WallStatus);
      },
    },
    {
      method: "GET",
      path: "/api/thumbnails/*",
      needs: "viewer",
      async handle({ parameter, signal }) {
        const member = members[Number(parameter)];
        if (!member) throw badRequest("The fleet has no device of that number.");
        const options = { signal, timeoutMs: PICTURE_TIMEOUT_MS };
        const picture = await send(member.endpoint, "/api/thumbnail", options);
        return json({ jpeg: (await buffer(picture)).toString("base64") });
      },
    },
  ];
}

/** Serves the wall on loopback, behind a one-time link. The fleet's key never reaches the browser. */
export async function serveWall(
  connection: FleetConnection,
  port: number,
): Promise<{ url: string; link: string }> {
  const access = new Access(newSecret());
  const routes = [...wallRoutes(connection), sessionRoute(access), ...pageRoutes(WALL_FILES)];
  const server = createDeviceServer(access, routes, []);
  const url = localUrl(DEFAULT_ADDRESS, await listen(server, DEFAULT_ADDRESS, port));
  return { url, link: `${url}/#code=${access.issueCode("viewer")}` };
}
