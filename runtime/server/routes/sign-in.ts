import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Access } from "../access.ts";
import { badRequest, noDisplay } from "../errors.ts";
import { json, readFields, type Route } from "../route.ts";

export function sessionRoute(access: Access): Route {
  return {
    method: "POST",
    path: "/api/session",
    needs: "anyone",
    async handle({ request }) {
      const { code } = await readFields(request);
      if (typeof code !== "string") throw badRequest("`code` must be the code of a link.");
      const { key, setCookie } = access.redeem(code, request);
      return { ...json({ key }), headers: { "set-cookie": setCookie } };
    },
  };
}

export function signInRoutes(access: Access, hasDisplay: boolean): Route[] {
  return [
    {
      method: "POST",
      path: "/api/links",
      needs: "operator",
      async handle({ request, role }) {
        const { until } = access.grantOf(request);
        const { viewOnly = false, origin, ...rest } = await readFields(request);
        // A misspelt `viewOnly` must not yield a link with full control.
        if (typeof viewOnly !== "boolean" || Object.keys(rest).length > 0)
          throw badRequest("A link takes `viewOnly`, true or false, and `origin`.");
        if (!hasDisplay) throw noDisplay();
        if (role !== "owner" && (!viewOnly || origin !== undefined)) {
          const message = "A session can only make view-only links.";
          throw new DroidkilnError("FORBIDDEN", message, "`droidkiln view` makes the others.");
        }
        if (origin !== undefined) {
          if (typeof origin !== "string" || URL.parse(origin)?.origin !== origin)
            throw badRequest("`origin` must be one such as https://devices.example.");
          access.allowOrigin(origin, until);
        }
        return json({ code: access.issueCode(viewOnly ? "viewer" : "operator", until) });
      },
    },
    sessionRoute(access),
  ];
}
