// A local VM outlives the process that started it, so it is found by its control socket.
import { once } from "node:events";
import { open } from "node:fs/promises";
import { createInterface } from "node:readline";
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import { isLocked } from "../host/file-lock.ts";
import { pollUntil, withDeadline } from "../host/deadline.ts";
import { dial } from "../server/unix-sockets.ts";

export const MONITOR_SOCKET = "qmp.sock";
/** Held for as long as QEMU lives. */
export const RUNNING_LOCK = "running.lock";

const ANSWER_TIMEOUT_MS = 60_000;
const SHUTDOWN_TIMEOUT_MS = 10 * 60_000;

export const isRunning = (folder: string): Promise<boolean> =>
  isLocked(`${folder}/${RUNNING_LOCK}`);

/** Sends one QMP command. There is no answer if QEMU is not listening, or has ended. */
export async function tell(folder: string, execute: string, args = {}): Promise<unknown> {
  // The folder's own path may be too long for a socket.
  const handle = await open(folder);
  const socket = await dial(`/proc/self/fd/${handle.fd}/${MONITOR_SOCKET}`)
    .catch((error: unknown) => {
      if (!["ENOENT", "ECONNREFUSED"].includes(codeOf(error) ?? "")) throw error;
    })
    .finally(() => handle.close());
  if (!socket) return undefined;
  const messages = [{ execute: "qmp_capabilities" }, { execute, arguments: args, id: 1 }];
  socket.write(messages.map((message) => JSON.stringify(message)).join("\n"));
  const answer = new Promise((resolve) => {
    const lines = createInterface(socket).on("error", () => resolve(undefined));
    lines.on("line", (line) => {
      const message = JSON.parse(line) as { id?: number; return?: unknown };
      if (message.id === 1) resolve(message.return);
    });
  });
  const closed = once(socket, "close").then(
    () => undefined,
    () => undefined,
  );
  const late = (): Error => new Error(`QEMU did not answer ${execute}.`);
  return withDeadline(Promise.race([answer, closed]), ANSWER_TIMEOUT_MS, late).finally(() =>
    socket.destroy(),
  );
}

/** `system_powerdown` is the power button, and `quit` pulls the plug. */
export async function stopVm(folder: string, how: "system_powerdown" | "quit"): Promise<void> {
  const isOff = async (): Promise<boolean> => {
    await tell(folder, how);
    return !(await isRunning(folder));
  };
  if (await pollUntil(isOff, how === "quit" ? ANSWER_TIMEOUT_MS : SHUTDOWN_TIMEOUT_MS)) return;
  throw new DroidkilnError(
    "VM_STOP_TIMEOUT",
    `The VM in ${folder} did not stop.`,
    "Its console.log is there, and qemu.pid names its process.",
  );
}
