import { PNG } from "pngjs";
import { beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../runtime/client/index.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { cuaPython } from "../setup/cua.ts";
import { mockModel } from "../support/mock-model.ts";
import { execute, onRealAndroid, scratchFolder } from "../support/project.ts";
import { emulatorImage, serve } from "../unit/server/support.ts";

describe.skipIf(onRealAndroid)("on the stand-in's app", () => {
  let image: string;
  beforeAll(async () => void (image = await emulatorImage()));

  async function deviceOnForm() {
    const server = await serve(image);
    await server.reaches("ready");
    const device = connect({ url: server.url, token: server.token() });
    await device.setup();
    await device.launch("com.android.settings");
    await device.tap("Form");
    return { device, env: { DROIDKILN_URL: server.url, DROIDKILN_TOKEN: server.token() } };
  }

  it("a model turns a sentence into actions, and hears of its mistakes", async () => {
    const { device, env } = await deviceOnForm();
    const says = (message) => ({ choices: [{ message: { role: "assistant", ...message } }] });
    const calls = (name, args) =>
      says({
        tool_calls: [
          { id: name, type: "function", function: { name, arguments: JSON.stringify(args) } },
        ],
      });
    const model = await mockModel([
      ({ messages }) =>
        calls("type", { text: "Zoë", target: /(@e\d+).*Name/.exec(messages[1].content)[1] }),
      () => calls("shell", { command: "id" }),
      () => calls("tap", { target: "Delete" }),
      () => calls("tap", { target: "Submit" }),
      () => says({ content: "Signed in." }),
    ]);
    const run = await execute("npx", ["tsx", "examples/ask-a-model.ts", "Sign in as Zoë"], {
      cwd: packagePath(),
      env: { ...env, MODEL_URL: model.url, MODEL: "mock", MODEL_API_KEY: "key" },
    });
    expect(run, run.output).toMatchObject({ status: 0, stdout: "Signed in.\n" });
    expect((await device.observe()).text).toContain("Submitted Zoë");
    const { path, headers, body } = model.requests.at(-1);
    expect([path, headers.authorization]).toEqual(["/v1/chat/completions", "Bearer key"]);
    const heard = body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    expect(heard.slice(1, 3)).toEqual([
      "There is no tool shell.",
      expect.stringMatching(/@e\d+[^]*@e\d+/),
    ]);
  });

  it("Cua's agent clicks and types, in the pixels of the picture that it saw", async () => {
    const { device, env } = await deviceOnForm();
    await device.setResolution({ width: 900, height: 2000 });
    const { bounds } = (await device.find("Name")).elements[0];
    const responds = (item) => ({
      ...{ id: "resp_1", object: "response", created_at: 1, status: "completed", model: "mock" },
      output: [{ id: "item_1", status: "completed", ...item }],
      usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 },
    });
    let calls = 0;
    const does = (action) =>
      responds({
        type: "computer_call",
        call_id: `call_${calls++}`,
        pending_safety_checks: [],
        action,
      });
    const model = await mockModel([
      ({ tools: [{ display_height: height }] }) => {
        const seen = (pixels) => Math.round((pixels * height) / 2000);
        return does({
          type: "click",
          button: "left",
          x: seen(450),
          y: seen((bounds.top + bounds.bottom) / 2),
        });
      },
      () => does({ type: "type", text: "Zoë" }),
      () => does({ type: "keypress", keys: ["ENTER"] }),
      () =>
        responds({
          type: "message",
          role: "assistant",
          content: [{ type: "output_text", text: "Signed in.", annotations: [] }],
        }),
    ]);
    const offline = {
      DO_NOT_TRACK: "1",
      LITELLM_LOCAL_MODEL_COST_MAP: "True",
      HOME: scratchFolder(),
    };
    const run = await execute(cuaPython, [packagePath("examples/cua_on_android.py"), "Sign in"], {
      env: { ...env, ...offline, MODEL_URL: model.url, OPENAI_API_KEY: "key" },
    });
    expect(run, run.output).toMatchObject({ status: 0, stdout: "Signed in.\n" });
    const { input } = model.requests.at(-1).body;
    expect(input.filter(({ type }) => type === "function_call_output")).toEqual([]);
    expect((await device.observe()).text).toContain("Submitted Zoë");
    const [, picture] = input.at(-1).output.image_url.split(",");
    expect(PNG.sync.read(Buffer.from(picture, "base64")).height).toBe(1280);
  });
});
