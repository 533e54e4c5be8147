import { spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { parseReference } from "../../../schemas/docker.ts";
import { messageOf } from "../../../schemas/errors.ts";
import type { ApplyRequest, Engine } from "../../../schemas/fleet-host.ts";
import { FLEET_PORT } from "../../../schemas/fleet.ts";
import { MIB } from "../../../schemas/sizes.ts";
import { docker, dockerLines, inspectAll, LONG_MS } from "../../container/docker.ts";
import {
  findContainerImage,
  listContainerImages,
  readContainerManifest,
} from "../../container/images.ts";
import { kvmFlags } from "../../container/kvm.ts";
import { labels, paths, STOP_SECONDS } from "../../container/layout.ts";
import { UNPRIVILEGED } from "../../container/workbench.ts";
import { memoryFlags } from "../../devices/container-driver.ts";
import { newLogFolder } from "../../devices/stop.ts";
import { usesKvm } from "../../../schemas/emulator-flags.ts";
import type { Image } from "../../provision/images.ts";
import {
  LAST_PORT,
  noImage,
  noPort,
  type FleetRunner,
  type Room,
  type Slot,
  type WantedSlot,
} from "./runner.ts";

/** Apart from the ports of bundles, which may share the host. */
const FIRST_PORT = 24080;
const FLEET_LABEL = "droidkiln.fleet";
const SLOT_LABEL = "droidkiln.slot";

/** The part of `docker container inspect` that we read. */
interface Container {
  State: { Running: boolean };
  Config: { Labels: Record<string, string | undefined> };
  HostConfig: { Memory: number };
}

/** Finds the engine that a URL or context names, or else the one that `docker` would use. */
export async function describeEngine(
  given = process.env.DOCKER_HOST || undefined,
): Promise<Engine> {
  const format = "--format={{.Name}} {{.Endpoints.docker.Host}}";
  const [name = "", url = ""] = given?.includes("://")
    ? [given, given]
    : (await docker(["context", "inspect", format, "--", ...(given ? [given] : [])]))
        .trim()
        .split(" ");
  return { docker: name, hostname: URL.parse(url)?.hostname.replace(/^\[|\]$/g, "") || undefined };
}

const containerOf = (device: string): string => `droidkiln-fleet-${device}`;
const slotOf = ({ Config }: Container): Slot[] =>
  [Config.Labels[SLOT_LABEL] ?? []].flat().map((text) => JSON.parse(text) as Slot);

async function containers(label: string): Promise<Container[]> {
  const ids = await dockerLines(["ps", "--all", "--quiet", `--filter=label=${label}`]);
  return inspectAll("container", ids);
}

/**
 * Runs each device as a container. Its supervisor restarts the server, and Docker the container.
 * All that is known of a device is in its labels, and a container keeps its image from being removed.
 */
export class DockerRunner implements FleetRunner {
  readonly target = "docker";
  readonly reachedAt: string | undefined;
  readonly #home: string;
  readonly #fleet: string;
  /** Leads to the engine that the image was built on. */
  readonly #ownEnvironment = { ...process.env };
  readonly #flags = new Map<string, Promise<string[]>>();
  readonly #oneAtATime = pLimit(1);

  /** From here on, this process's `docker` is that engine. */
  constructor(home: string, fleet: string, engine: Engine) {
    this.#home = home;
    this.#fleet = fleet;
    this.reachedAt = engine.hostname;
    delete process.env.DOCKER_HOST;
    delete process.env.DOCKER_CONTEXT;
    process.env[engine.docker.includes("://") ? "DOCKER_HOST" : "DOCKER_CONTEXT"] = engine.docker;
  }

  async findImage(reference: string): Promise<Image | undefined> {
    const found = await findContainerImage(await listContainerImages(), reference);
    return found && { folder: found.tag, manifest: await readContainerManifest(found) };
  }

  async room(): Promise<Room> {
    const format = "--format={{.NCPU}} {{.MemTotal}} {{.ID}} {{.Name}} {{.DockerRootDir}}";
    const [cores, bytes, ...identity] = (await docker(["info", format])).trim().split(" ");
    const taken = (await containers(labels.summary))
      .filter(({ State, Config }) => State.Running && Config.Labels[FLEET_LABEL] !== this.#fleet)
      .reduce((sum, { HostConfig }) => sum + HostConfig.Memory, 0);
    const memory = { memoryMib: Number(bytes) / MIB, takenMib: taken / MIB };
    return { identity: identity.join(" "), cores: Number(cores), ...memory };
  }

  async slots(): Promise<Slot[]> {
    return (await this.#own()).flatMap(slotOf);
  }

  async isTended(): Promise<boolean> {
    return (await this.#own()).every(({ State }) => State.Running);
  }

  async prepare(request: ApplyRequest): Promise<Image> {
    const image = (await this.findImage(request.image)) ?? (await this.#bring(request));
    const stopped = (await this.#own()).filter(({ State }) => !State.Running).flatMap(slotOf);
    // One that was created and never ran may have lost its port. The rollout makes them anew.
    for (const { name } of stopped)
      await docker(["start", containerOf(name)]).catch(() => this.remove(name));
    // Named but not spelled on the command line, which every user can read.
    process.env.DROIDKILN_FLEET_KEYS = request.keys;
    return image;
  }

  start(request: ApplyRequest, wanted: WantedSlot): Promise<Slot> {
    return this.#oneAtATime(async () => {
      if (wanted.port !== undefined) return this.#run(request, { ...wanted, port: wanted.port });
      const taken = (await containers(SLOT_LABEL)).flatMap(slotOf).map(({ port }) => port);
      for (let port = FIRST_PORT; port <= LAST_PORT; port++) {
        if (taken.includes(port)) continue;
        try {
          return await this.#run(request, { ...wanted, port });
        } catch (error) {
          if (!/port is already allocated|address already in use/.test(messageOf(error)))
            throw error;
          await this.remove(wanted.name);
        }
      }
      throw noPort();
    });
  }

  async remove(name: string, keepLogs?: boolean): Promise<string | undefined> {
    if (!(await this.slots()).some((slot) => slot.name === name)) return undefined;
    const logs = keepLogs ? await this.#saveLogs(name).catch(() => undefined) : undefined;
    await docker(["rm", "--force", "--volumes", containerOf(name)]);
    return logs;
  }

  tidy(): Promise<void> {
    return Promise.resolve();
  }

  #own(): Promise<Container[]> {
    return containers(`${FLEET_LABEL}=${this.#fleet}`);
  }

  async #bring({ image: reference, source }: ApplyRequest): Promise<Image> {
    if (source !== undefined) {
      const save = spawn("docker", ["save", "--", source], {
        ...{ env: this.#ownEnvironment, stdio: ["ignore", "pipe", "inherit"] },
      });
      await docker(["load"], { stdin: save.stdout, timeoutMs: LONG_MS }).finally(() => save.kill());
    } else if (reference.includes("/") && parseReference(reference)) {
      await docker(["pull", "--", reference], { timeoutMs: LONG_MS });
    }
    const image = await this.findImage(reference);
    if (image) return image;
    throw noImage(reference);
  }

  async #flagsFor(source: string): Promise<string[]> {
    const image = await this.findImage(source);
    if (!image) throw noImage(source);
    const kvm = usesKvm(image.manifest.machine) ? await kvmFlags(source) : [];
    return [...UNPRIVILEGED, ...memoryFlags(image.manifest), ...kvm];
  }

  async #run({ bootTimeoutMs }: ApplyRequest, slot: Slot): Promise<Slot> {
    const { source, listen } = slot.runs;
    const flags = this.#flags.get(source) ?? this.#flagsFor(source);
    this.#flags.set(source, flags);
    await docker([
      ...["run", "--detach", "--pull=never", `--name=${containerOf(slot.name)}`, ...(await flags)],
      ...["--restart=unless-stopped", `--stop-timeout=${STOP_SECONDS}`],
      ...[`--label=${FLEET_LABEL}=${this.#fleet}`, `--label=${SLOT_LABEL}=${JSON.stringify(slot)}`],
      `--publish=${listen.includes(":") ? `[${listen}]` : listen}:${slot.port}:${FLEET_PORT}`,
      ...["--env=DROIDKILN_FLEET_KEYS", source, "--name", slot.name, "--exit-on-failure"],
      ...(bootTimeoutMs ? ["--boot-timeout", `${bootTimeoutMs / 1000}s`] : []),
    ]);
    return slot;
  }

  async #saveLogs(name: string): Promise<string> {
    const [folder, container] = [await newLogFolder(this.#home, name), containerOf(name)];
    const log = await docker(["logs", container], { withStderr: true });
    await writeFile(join(folder, "server.log"), log);
    await docker(["cp", `${container}:${paths.state}/failures`, folder]).catch(() => undefined);
    return folder;
  }
}
