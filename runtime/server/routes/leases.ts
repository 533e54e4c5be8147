import { DroidkilnError } from "../../../schemas/errors.ts";
import {
  DEFAULT_TTL_SECONDS,
  LONGEST_HOLDER,
  LONGEST_TTL_SECONDS,
  type GrantedLease,
  type LeaseStatus,
} from "../../fleet/protocol.ts";
import type { Access } from "../access.ts";
import { badRequest } from "../errors.ts";
import type { Holders } from "../holders.ts";
import type { Leases } from "../leases.ts";
import { json, readFields, type Call, type Reply, type Route } from "../route.ts";

/** No control character, so that a name stays one line of a log or a table. */
const HOLDER = new RegExp(`^\\P{C}{1,${LONGEST_HOLDER}}$`, "u");

async function readRequest({ request }: Call): Promise<{ holder: string; ttlSeconds: number }> {
  const { holder, ttlSeconds = DEFAULT_TTL_SECONDS, ...rest } = await readFields(request);
  if (typeof holder !== "string" || !HOLDER.test(holder))
    throw badRequest(`\`holder\` must be one line of 1 to ${LONGEST_HOLDER} characters.`);
  if (typeof ttlSeconds !== "number" || ttlSeconds < 1 || ttlSeconds > LONGEST_TTL_SECONDS)
    throw badRequest(`\`ttlSeconds\` must be a number from 1 to ${LONGEST_TTL_SECONDS}.`);
  if (Object.keys(rest).length > 0) throw badRequest("A lease takes `holder` and `ttlSeconds`.");
  return { holder, ttlSeconds };
}

function needs(what: string, code = "FORBIDDEN"): Error {
  const hint = "Use the connection file of this fleet's latest `pulumi up`; see docs/fleets.md.";
  return new DroidkilnError(code, `This needs ${what}.`, hint);
}

/** The lease key has the role of a stranger, so the first three routes are all that it opens. */
export function leaseRoutes(
  { access, leases, holders }: { access: Access; leases: Leases; holders: Holders },
  about: () => Pick<LeaseStatus, "image" | "failure">,
): Route[] {
  const status = ({ request, role }: Call): Reply => {
    const { image, failure } = about();
    // A failure can quote the guest's console while another holder had it.
    const mayKnow = role !== "anyone" && access.isAdmitted(request);
    return json({ ...leases.status, image, ...(mayKnow && { failure }) } satisfies LeaseStatus);
  };
  const requireKey = ({ request, role }: Call): void => {
    if (role === "anyone" && !access.isAdmitted(request))
      throw needs("the fleet's key", "UNAUTHORIZED");
  };
  const asHolder = (path: string, act: (call: Call) => void): Route => ({
    method: "POST",
    path,
    // Not counted, so that a holder who is busy up to the limit can still renew.
    needs: "anyone",
    handle(call) {
      if (call.role !== "owner" || !access.grantOf(call.request).until)
        throw needs("a lease's token");
      act(call);
      return status(call);
    },
  });
  return [
    {
      method: "GET",
      path: "/api/lease",
      needs: "anyone",
      handle: (call) => (requireKey(call), status(call)),
    },
    {
      method: "GET",
      path: "/api/lease/wait",
      needs: "anyone",
      handle: (call) => (requireKey(call), leases.untilFree().then(() => status(call))),
    },
    {
      method: "POST",
      path: "/api/lease/acquire",
      needs: "anyone",
      async handle(call) {
        requireKey(call);
        if (call.role === "viewer" || !access.isAdmitted(call.request))
          throw needs("the fleet's lease key");
        const { holder, ttlSeconds } = await readRequest(call);
        const token = access.admitHolder(leases.acquire(holder, ttlSeconds * 1000));
        return json({ token, ttlSeconds } satisfies GrantedLease);
      },
    },
    asHolder("/api/lease/renew", () => leases.renew()),
    asHolder("/api/lease/release", ({ request }) => {
      holders.untie(request.socket);
      leases.end("released");
    }),
    {
      method: "POST",
      path: "/api/lease/drain",
      needs: "owner",
      handle(call) {
        if (!access.isAdmitted(call.request)) throw needs("the device's own token");
        leases.drain();
        return status(call);
      },
    },
  ];
}
