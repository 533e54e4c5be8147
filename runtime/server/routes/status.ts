import type { Device } from "../device.ts";
import type { Condition, Health, Status } from "../protocol.ts";
import { json, type Route } from "../route.ts";

/** Details can quote the guest's console, an app's name or a path, so strangers get none. */
function withoutDetails({ state, progress, error }: Condition): Health {
  const phase = /^booting[^:]*/.exec(progress ?? "")?.[0] ?? "preparing to boot";
  return { state, progress: progress && phase, error: error && { code: error.code } };
}

export function statusRoutes(device: Device): Route[] {
  return [
    {
      method: "GET",
      path: "/health",
      needs: "anyone",
      handle({ role }) {
        const { condition } = device;
        const health = role === "anyone" ? withoutDetails(condition) : condition;
        return json(health, condition.state === "ready" ? 200 : 503);
      },
    },
    {
      method: "GET",
      path: "/api/status",
      needs: "viewer",
      handle({ role }) {
        const { name, manifest, condition, screen } = device;
        return json({
          ...condition,
          role,
          name,
          image: manifest.id,
          android: manifest.android.release,
          display: screen.exists ? "viewer" : "none",
          screen: manifest.machine.screen,
          facts: device.facts,
        } satisfies Status);
      },
    },
  ];
}
