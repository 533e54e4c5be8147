import { expect, it, vi } from "vitest";
import { handlers, streams } from "../../../runtime/actions/handlers/index.ts";
import { createRunner } from "../../../runtime/actions/runner.ts";
import { actions } from "../../../schemas/generated/action-table.ts";

const call = (signal = new AbortController().signal) => ({ signal, scratch: async () => "" });

/** A device with no guest, whose checkpoints end when the test says so. */
function device() {
  const started: string[] = [];
  const finishers: (() => void)[] = [];
  const checkpoint = ({ name }) => {
    started.push(name);
    return new Promise((resolve) => finishers.push(() => resolve({ text: name })));
  };
  const runner = createRunner({ guest: () => expect.unreachable(), state: { checkpoint } });
  const save = (name: string, signal?: AbortSignal) =>
    runner.run("checkpoint", { name }, call(signal));
  return { runner, started, finishers, save };
}

it("has a handler for each action that needs no server", () => {
  const names = Object.keys(actions).filter((name) => actions[name].needs !== "server");
  expect(Object.keys({ ...handlers, ...streams }).sort()).toEqual(names.sort());
});

it("orders one device's actions, and lets another device go on", async () => {
  const [a, b] = [device(), device()];
  const all = [a.save("1"), a.save("2"), b.save("3")];
  await vi.waitUntil(() => b.started.length);
  b.finishers[0]();
  await all[2];
  expect(a.started).toEqual(["1"]);
  a.finishers[0]();
  await vi.waitUntil(() => a.started.length === 2);
});

it("answers a cancelled caller at once, keeps its turn until the work ends, and skips what never began", async () => {
  const { save, started, finishers } = device();
  const stop = new AbortController();
  const cancelled = [save("running", stop.signal), save("waiting", stop.signal)];
  void save("later");
  await vi.waitUntil(() => started.length);
  stop.abort();
  for (const each of cancelled) await expect(each).rejects.toMatchObject({ code: "CANCELLED" });
  expect(started).toEqual(["running"]);
  finishers[0]();
  await vi.waitFor(() => expect(started).toEqual(["running", "later"]));
});

it("refuses a batch with a step that needs a server, before its first", async () => {
  const home = vi.fn();
  const runner = createRunner({ guest: () => expect.unreachable(), replaced: { home } });
  const steps = [{ action: "home" }, { action: "reset" }];
  await expect(runner.run("batch", { steps }, call())).rejects.toMatchObject({
    code: "NEEDS_SERVER",
  });
  expect(home).not.toHaveBeenCalled();
});

it("limits how many actions wait", async () => {
  const { save } = device();
  for (let count = 0; count < 256; count++) void save("a");
  await expect(save("b")).rejects.toMatchObject({ code: "LIMIT_REACHED" });
});
