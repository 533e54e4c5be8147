import { json, type Route } from "../route.ts";
import { newSecret } from "../token.ts";

/**
 * Lets a command that has been here before tell this server from whatever takes its port later,
 * before it sends the token or anything typed. Asking the process table or Docker takes longer.
 */
export function greetingRoutes(): Route[] {
  const greeting = { question: newSecret(), answer: newSecret() };
  return [
    { method: "GET", path: "/api/greeting", needs: "owner", handle: () => json(greeting) },
    {
      method: "GET",
      path: "/api/greeting/*",
      needs: "anyone",
      handle: ({ parameter }) => json(parameter === greeting.question ? greeting : {}),
    },
  ];
}
