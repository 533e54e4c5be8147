import { beforeAll, describe, it } from "vitest";
import { connect } from "../../runtime/client/index.ts";
import { runActionSuite } from "../support/action-suite.ts";
import { mcpOnStdio, throughClient, throughCommands, throughMcp } from "../support/interfaces.ts";
import { onRealAndroid } from "../support/project.ts";
import { emulatorImage, serve } from "../unit/server/support.ts";

// The suite drives the stand-in's app. test/long/actions.test.ts runs all of it, in every way.
describe.skipIf(onRealAndroid)("actions on the emulator", () => {
  let image: string;
  beforeAll(async () => void (image = await emulatorImage()));

  it("work through the client, the commands and MCP", async () => {
    const device = await serve(image);
    await device.reaches("ready");
    const client = connect({ url: device.url, token: device.token() });
    await client.setup();
    await runActionSuite(throughClient(client), { whole: true });
    await runActionSuite(throughCommands(device.address), { whole: false });
    await runActionSuite(throughMcp(await mcpOnStdio(device.address)), { whole: false });
  });
});
