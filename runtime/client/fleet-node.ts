import { homeFolder } from "../../schemas/home.ts";
import { acquire } from "../fleet/acquire.ts";
import { readConnection } from "../fleet/connection.ts";
import type { Lease } from "../fleet/lease.ts";
import { membersOf, statusOf } from "../fleet/members.ts";
import type { Caller } from "./caller.ts";
import { deviceOf, type CallOptions } from "./device.ts";
import type { Fleet, LeasedDevice } from "./fleet.ts";
import { connectTo } from "./node.ts";

/** The server cuts a lost lease's connections, which by itself would look like a fault of the network. */
function callerOf(lease: Lease): Caller {
  const device = connectTo(lease.endpoint);
  const explain = async (error: unknown, signal: AbortSignal): Promise<never> => {
    if (!signal.aborted) await lease.check();
    throw error;
  };
  const optionsOf = (signal: AbortSignal): CallOptions => {
    lease.signal.throwIfAborted();
    return { signal, deadlineMs: Infinity };
  };
  return {
    call: async (name, args, signal) =>
      device.call(name, args, optionsOf(signal)).catch((error: unknown) => explain(error, signal)),
    async *stream(name, args, signal) {
      try {
        yield* device.stream(name, args, optionsOf(signal));
      } catch (error) {
        await explain(error, signal);
      }
    },
    close: () => lease.release(),
  };
}

function leasedDevice(lease: Lease): LeasedDevice {
  const release = (): Promise<void> => lease.release();
  return {
    ...deviceOf(callerOf(lease)),
    ...{ name: lease.device, signal: lease.signal, renew: () => lease.renew(), release },
    [Symbol.asyncDispose]: release,
  };
}

export async function fleetFrom(source?: string): Promise<Fleet> {
  const connection = await readConnection(homeFolder(), source);
  const [{ name }, members] = [connection, membersOf(connection)];
  return {
    name,
    acquire: async (options = {}) => leasedDevice(await acquire(name, members, options)),
    status: () => Promise.all(members.map(statusOf)),
  };
}
