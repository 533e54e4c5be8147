import { afterAll, expect, it } from "vitest";
import { ask, closeAll, ownServer, TOKEN } from "./own-server.ts";

afterAll(closeAll);

it("counts an action under its own outcome, which is known only as it is answered", async () => {
  const [device, owner] = [await ownServer(), { authorization: `Bearer ${TOKEN}` }];
  for (const name of ["home", "followLogcat"]) {
    const { code } = await ask(device, `POST /api/actions/${name}`, owner);
    expect(code).toBe("DEVICE_NOT_READY");
  }
  const { body } = await ask(device, "GET /metrics", owner);
  expect(body.match(/^droidkiln_requests_total.*/gm)).toEqual([
    expect.stringMatching(/route="\/api\/actions\/\*",outcome="DEVICE_NOT_READY".* 2$/),
  ]);
});
