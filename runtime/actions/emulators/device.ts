// An emulator that someone else started, as a device: Android's, or Amazon's Vega Virtual Device.
import { actionsIn } from "../../../schemas/actions/lookup.ts";
import { codeOf, DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import type { ActionName, StreamName } from "../../../schemas/generated/actions.ts";
import { AVD_PREFIX } from "../../client/avd-name.ts";
import { Controller } from "../../engines/emulator/controller.ts";
import { pollUntil } from "../../host/deadline.ts";
import type { Handler } from "../context.ts";
import type { ActionRunner } from "../contract.ts";
import { pressKey } from "../handlers/keys.ts";
import { textPieces } from "../input/shell-input.ts";
import { createRunner } from "../runner.ts";
import { tellConsole } from "./console.ts";
import { consolePortOf, findEmulator, type Emulator } from "./discovery.ts";
import { GrpcSession, needsAdb, NoAdb, notOnVega } from "./session.ts";

const ADVERTISE_MS = 10_000;
/** gRPC's PERMISSION_DENIED and UNAUTHENTICATED. */
const REFUSALS = ["7", "16"];

const withoutAdb = new Set<string>([
  ...["screenshot", "clipboard", "tap", "longPress", "swipe", "drag", "type", "batch"],
  ...["key", "home", "back", "recents", "remote", "enableGrpc", "waitForPixels", "safeArea"],
  ...["frames", "record", "startRecording", "stopRecording"],
]);

function requireNoAdb(name: ActionName | StreamName, args: object): void {
  const lacking = actionsIn(name, args).find((it) => !withoutAdb.has(it));
  if (lacking) throw needsAdb(`\`${lacking}\``);
}

function explain(name: string, error: unknown): unknown {
  const code = codeOf(error instanceof DroidkilnError ? error.cause : error) ?? "";
  if (REFUSALS.includes(code)) {
    const hint = "Start it with `-grpc 8554 -grpc-use-token`. A JWT alone is not supported.";
    return new DroidkilnError("UNAUTHORIZED", `${name} refuses us: ${messageOf(error)}`, hint);
  }
  if (error instanceof DroidkilnError || !/^\d+$/.test(code)) return error;
  const hint = "Check that it still runs, and has drawn its first picture.";
  return new DroidkilnError("EMULATOR_FAILED", `${name} failed: ${messageOf(error)}`, hint);
}

function typeWith(controller: Controller): Handler<"type"> {
  return async ({ text, target, clear, submit }, context) => {
    if (target !== undefined || clear) throw needsAdb("Finding or clearing a field");
    if (await controller.isVega()) throw notOnVega("Text");
    if (/[^ -~]/.test(text)) {
      const message = "Over gRPC alone, only printable ASCII can be typed. Nothing was typed.";
      const hint = "Set the `clipboard`, and press the key `paste`.";
      throw new DroidkilnError("TEXT_NOT_TYPABLE", message, hint);
    }
    await context.session().requireKeyboard();
    for (const piece of textPieces(text)) {
      context.signal.throwIfAborted();
      await controller.type(piece);
    }
    if (submit) await pressKey(context, "ENTER");
    return { text: `Typed ${text.length} characters${submit ? ", and pressed Enter" : ""}.` };
  };
}

function enableGrpcOf(name: string, consolePort: number): Handler<"enableGrpc"> {
  return async ({ port }, { signal }) => {
    const find = (): Promise<Emulator | undefined> => findEmulator(name).catch(() => undefined);
    // A file that was left behind may name a live process, so the console is always asked.
    await tellConsole(consolePort, `grpc ${port}`, signal);
    await pollUntil(async () => signal.aborted || (await find()) !== undefined, ADVERTISE_MS);
    const endpoint = (await find())?.endpoint();
    if (!endpoint) {
      const message = `The console of ${name} agreed, but no discovery file has appeared.`;
      const hint = "Run this with the emulator's user, HOME and XDG_RUNTIME_DIR.";
      throw new DroidkilnError("DEVICE_NOT_FOUND", message, hint);
    }
    const open = endpoint.token ? "" : " It asks for no token, and may listen on every interface.";
    return { text: `gRPC is on, at port ${endpoint.port}. The device is ${name}.${open}` };
  };
}

/** Nothing is asked of it until the first action, since its gRPC may still be off. */
export async function openEmulator(given: string): Promise<ActionRunner & { name: string }> {
  const consolePort = await consolePortOf(given);
  const name = `${AVD_PREFIX}${consolePort}`;
  const controller = new Controller(async () => (await findEmulator(name)).endpoint());
  const guest = new NoAdb();
  const runner = createRunner({
    guest: () => guest,
    openSession: () => new GrpcSession(guest, controller),
    replaced: { type: typeWith(controller), enableGrpc: enableGrpcOf(name, consolePort) },
  });
  return {
    name,
    async run(action, args, call) {
      requireNoAdb(action, args);
      return runner.run(action, args, call).catch((error: unknown) => {
        throw explain(name, error);
      });
    },
    async *stream(action, args, call) {
      requireNoAdb(action, args);
      try {
        yield* runner.stream(action, args, call);
      } catch (error) {
        throw explain(name, error);
      }
    },
    close: () => runner.close().finally(() => controller.close()),
  };
}
