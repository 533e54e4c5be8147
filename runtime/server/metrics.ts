import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import { reportOf } from "../../schemas/errors.ts";
import type { LeaseEvent } from "./leases.ts";
import type { Route } from "./route.ts";

export interface Measured {
  device: string;
  image: string;
  fleet?: string;
  state: () => string;
}

/** One device's metrics, in Prometheus's format. docs/fleets.md lists them. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #requests = this.#counter("requests_total", "Calls of routes.", ["route", "outcome"]);
  readonly #failures = this.#counter("failures_total", "Guests that were given up.", ["code"]);
  readonly #granted = this.#counter("leases_granted_total", "Leases given out.", []);
  readonly #ended = this.#counter("leases_ended_total", "Leases that are over.", ["ending"]);
  readonly #held = this.#seconds("lease_seconds", "How long leases were held.", 1);
  readonly #resets = this.#seconds("reset_seconds", "From a lease's end to a clean device.", 0.125);

  constructor({ device, image, fleet, state }: Measured) {
    const registers = [this.#registry];
    this.#registry.setDefaultLabels({ device, ...(fleet && { fleet }) });
    new Gauge({
      ...{ name: "droidkiln_info", help: "The image.", labelNames: ["image"], registers },
    }).set({ image }, 1);
    new Gauge({
      ...{ name: "droidkiln_state", help: "1 for the state that the device is in.", registers },
      labelNames: ["state"],
      collect() {
        this.reset();
        this.set({ state: state() }, 1);
      },
    });
    new Gauge({
      ...{ name: "process_start_time_seconds", help: "When the server started.", registers },
    }).set(Math.round(performance.timeOrigin / 1000));
  }

  get route(): Route {
    return {
      method: "GET",
      path: "/metrics",
      needs: "viewer",
      handle: async () => ({
        type: this.#registry.contentType,
        body: await this.#registry.metrics(),
      }),
    };
  }

  counted(route: Route): Route {
    const count = (outcome: string): void => this.#requests.inc({ route: route.path, outcome });
    const failed = (error: unknown): never => {
      count(reportOf(error).code);
      throw error;
    };
    return {
      ...route,
      async handle(call) {
        const reply = await Promise.resolve(call)
          .then((it) => route.handle(it))
          .catch(failed);
        // A writer, such as an action's, does its work only once it is called.
        if (typeof reply === "function")
          return (response) => reply(response).then(() => count("OK"), failed);
        count("OK");
        return reply;
      },
    };
  }

  countFailure(code: string): void {
    this.#failures.inc({ code });
  }

  record(event: LeaseEvent): void {
    if (event.event === "lease_granted") this.#granted.inc();
    else if (event.event === "reset") this.#resets.observe(event.seconds);
    else {
      this.#ended.inc({ ending: event.ending });
      this.#held.observe(event.seconds);
    }
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    const registers = [this.#registry];
    return new Counter({ name: `droidkiln_${name}`, help, labelNames, registers });
  }

  #seconds(name: string, help: string, least: number): Histogram {
    const [buckets, registers] = [exponentialBuckets(least, 2, 13), [this.#registry]];
    return new Histogram({ name: `droidkiln_${name}`, help, buckets, registers });
  }
}
