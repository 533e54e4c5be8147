import { randomUUID } from "node:crypto";
import { isIPv6 } from "node:net";
import type * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { join, quote } from "shlex";
import {
  FLEET_BUNDLE,
  fleetFolder,
  type ApplyRequest,
  type Engine,
  type HostLook,
  type HostRequest,
  type Origin,
  type Place,
} from "../../schemas/fleet-host.ts";
import type { FleetDevice } from "../../schemas/generated/fleet.ts";
import { keyOf } from "../../schemas/hash.ts";
import { homeFolder } from "../../schemas/home.ts";
import type { StepResource } from "../components/commands.ts";
import { declareLocalCommand } from "../targets/local-command.ts";
import { declareRemoteCommand } from "../targets/remote-command.ts";
import type { SshArgs } from "../targets/ssh-settings.ts";
import { throwVisibly } from "../visible-error.ts";
import { bundles, bundlesOn, FleetSshHost, resultOf, runHere } from "./fleet-runtime.ts";
import type { FleetPlan } from "./placement.ts";
import type { Share } from "./shares.ts";

const LOOPBACK = "127.0.0.1";

/** What a look at one host has found. */
export interface Survey {
  place: Place;
  request: HostRequest;
  look: HostLook;
  origin: Origin;
  /** Where jobs find the host, unless they come through SSH. */
  address?: string;
}

/** One host's devices, and the two commands that stand for them. */
export class HostPart {
  readonly name: string;
  readonly #plan: FleetPlan;
  readonly #share: Share;
  readonly #sshArgs: SshArgs | undefined;
  readonly #ssh: FleetSshHost | undefined;
  /** In the commands' names, so that another host gets new ones and the old host is cleaned. */
  readonly #place: string;

  constructor(plan: FleetPlan, share: Share) {
    const { ssh, docker } = share.host;
    this.name = share.label || "this machine";
    this.#plan = plan;
    this.#share = share;
    this.#sshArgs = typeof ssh === "string" ? { host: ssh } : ssh;
    this.#ssh = this.#sshArgs && new FleetSshHost(this.#sshArgs);
    const { host, port, user } = this.#ssh?.connection ?? {};
    const home = this.#ssh ? this.#sshArgs?.home : docker === undefined && homeFolder();
    this.#place = keyOf([host, port, user, home, docker].map(String)).slice(-8);
  }

  /** Changes nothing, and throws if the host cannot take its devices. */
  async survey(reference: string, id: string, origin: Origin): Promise<Survey> {
    const { host, devices } = this.#share;
    const { folder, manifest } = origin.image ?? {};
    const usesDocker = host.docker !== undefined || (!this.#ssh && manifest?.target === "docker");
    const engine = usesDocker
      ? ((await runHere("engine", ...(host.docker ? [host.docker] : []))) as Engine)
      : undefined;
    const address = host.address ?? engine?.hostname;
    const place: Place = {
      ...{ version: 1, fleet: this.#plan.name, id, place: this.#place, docker: engine?.docker },
      ...{ home: this.#sshArgs?.home, authorizedKeysFile: host.authorizedKeysFile },
      relays: this.#ssh && address === undefined,
    };
    const request: HostRequest = {
      ...{ ...place, devices, overcommit: host.overcommit ?? 1 },
      image: (this.#ssh || engine ? manifest?.id : folder) ?? reference,
      listen: address === undefined ? LOOPBACK : isIPv6(address) ? "::" : "0.0.0.0",
      bootTimeoutMs: this.#plan.bootTimeoutMs,
      startAtBoot: host.startAtBoot,
    };
    // The rest of a manifest could outgrow a command line.
    const expected = manifest && {
      id: manifest.id,
      target: manifest.target,
      machine: manifest.machine,
    };
    const asked = { ...request, manifest: expected };
    const look = (await (this.#ssh?.lookFor(asked) ??
      runHere("look", JSON.stringify(asked)))) as HostLook;
    const { home } = look;
    return { place: { ...place, home }, request: { ...request, home }, look, origin, address };
  }

  /** Sends an SSH host what it lacks. */
  async supply(survey: Survey): Promise<void> {
    const { look, origin } = survey;
    await this.#ssh?.sendBundles(look.home);
    if (!look.hasImage && origin.image)
      await this.#ssh?.sendImage(origin.image.folder, archiveOf(survey));
  }

  /** Removal has a command of its own, because one whose `create` fails is never deleted. */
  declare(
    survey: pulumi.Output<Survey>,
    options: { parent: pulumi.Resource; dependsOn: pulumi.Resource[] },
  ): { rollout: StepResource; devices: pulumi.Output<FleetDevice[]> } {
    const name = [this.#plan.name, this.#share.label, this.#place].filter(Boolean).join("-");
    const removal = this.#command(
      `${name}-host`,
      { parent: options.parent },
      {
        create: "true",
        delete: survey.apply(({ look }) => this.#removeLine(look.home)),
        stdin: survey.apply(({ place }) => JSON.stringify(place)),
      },
    );
    const { deviceKeys, sshPublicKey } = this.#plan.secrets;
    const rollout = this.#command(
      `${name}-devices`,
      { ...options, dependsOn: [...options.dependsOn, removal] },
      {
        create: survey.apply(
          ({ look }) => `exec ${join(["node", this.#bundles(look.home).fleet, "apply"])}`,
        ),
        stdin: pulumi
          .all([survey, deviceKeys, sshPublicKey])
          .apply(([found, keys, key]) => JSON.stringify(this.#applyRequest(found, keys, key))),
      },
    );
    const devices = pulumi
      .all([survey, rollout.stdout, this.#plan.secrets.sshPrivateKey])
      .apply(([found, stdout, key]) => this.#devicesOf(found, stdout, key).catch(throwVisibly));
    return { rollout, devices: pulumi.unsecret(devices) };
  }

  #bundles(home: string): typeof bundles {
    return this.#ssh ? bundlesOn(home) : bundles;
  }

  #removeLine(home: string): string {
    // Containers outlive this machine's home, so their removal cannot depend on it.
    if (!this.#ssh) return `exec ${join(["node", bundles.fleet, "remove"])}`;
    const copy = quote(`${fleetFolder(home, this.#plan.name)}/${FLEET_BUNDLE}`);
    return `test ! -e ${copy} || exec node ${copy} remove`;
  }

  #applyRequest(survey: Survey, keys: string, sshPublicKey: string): ApplyRequest {
    const { request, look, origin } = survey;
    const { batch, drainTimeoutMs } = this.#plan;
    return {
      ...{ ...request, keys, batch, drainTimeoutMs, server: this.#bundles(look.home).server },
      ...(this.#ssh && { sshPublicKey, archive: archiveOf(survey) }),
      source: request.docker && origin.image?.folder,
      release: keyOf(bundlesOn("")),
      // @pulumi/command sees no drift, so the host says whether it is as the last run left it.
      generation: look.generation ?? randomUUID(),
    };
  }

  async #devicesOf(
    { address, place }: Survey,
    stdout: string,
    privateKey: string,
  ): Promise<FleetDevice[]> {
    const ports = resultOf(stdout) as Record<string, number | undefined>;
    const connection = place.relays ? this.#ssh?.connection : undefined;
    const ssh = connection && {
      ...{ host: connection.host, port: connection.port },
      ...{ user: connection.user, hostKey: connection.hostKey },
    };
    if (ssh && this.#sshArgs && !pulumi.runtime.isDryRun())
      await new FleetSshHost({
        ...this.#sshArgs,
        privateKey,
        privateKeyPassword: undefined,
      }).requireRelay();
    return this.#share.devices.map((name) => ({
      name,
      host: address ?? LOOPBACK,
      port: ports[name] ?? 0,
      ssh,
    }));
  }

  #command(
    name: string,
    options: pulumi.CustomResourceOptions,
    inputs: Pick<command.local.CommandArgs, "create" | "delete" | "stdin">,
  ): StepResource {
    const connection = this.#ssh?.connection;
    return connection
      ? declareRemoteCommand(name, inputs, connection, options)
      : declareLocalCommand(name, inputs, options);
  }
}

function archiveOf({ look, request }: Survey): string {
  return `${look.home}/uploads/${keyOf([request.fleet, request.image])}.tar.zst`;
}
