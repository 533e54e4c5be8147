// Docker's real client, and an engine that answers only inspections.
import { afterEach, describe, expect, it, vi } from "vitest";
import { inspectAll } from "../../../runtime/container/docker.ts";
import { serve } from "../downloads/support.ts";

afterEach(() => void vi.unstubAllEnvs());

describe("an inspection", () => {
  it.each(["image", "container"] as const)(
    "leaves out a removed %s, and no other",
    async (kind) => {
      const answers = {
        here: [200, { Id: "here" }],
        gone: [404, { message: `No such ${kind}: gone` }],
        broken: [500, { message: "the store is damaged" }],
      };
      const { host } = await serve(({ url }, response) => {
        const [status, body] = answers[url.split("/").at(-2)] ?? [200, {}];
        response
          .writeHead(status, { "content-type": "application/json" })
          .end(JSON.stringify(body));
      });
      vi.stubEnv("DOCKER_HOST", `tcp://${host}`).stubEnv("DOCKER_CONTEXT", undefined);
      expect(await inspectAll(kind, ["gone", "here", "here"])).toMatchObject([{ Id: "here" }]);
      expect(await inspectAll(kind, ["gone"])).toEqual([]);
      await expect(inspectAll(kind, ["gone", "broken"])).rejects.toThrow("damaged");
    },
  );
});
