import { join, quote } from "shlex";
import { installPackages, UNATTENDED } from "../../schemas/apt.ts";
import type { BuildNetwork } from "../../schemas/build-network.ts";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import type { Mirror } from "../../schemas/mirrors.ts";
import type { Inspection, InspectionRequest, SourceLocations } from "../../schemas/stages.ts";
import { VM_USER, vmPaths } from "../../schemas/vm.ts";
import { BuildHost, type CommandLines } from "./build-host.ts";
import { RUNTIME_BUNDLE, SERVER_BUNDLE } from "./bundles.ts";
import type { Exec } from "./exec.ts";
import { inspectRemote, requireNode } from "./inspect-remote.ts";
import { rootShell, type RootShell } from "./root-shell.ts";
import { resolveSsh, type SshArgs } from "./ssh-settings.ts";
import { putFile, sendSources } from "./transfer.ts";

const APT_TIMEOUT_MS = 3600_000;

/** The host may have no Node yet, so a shell says what it has. */
const PROBE = [
  ...["uname -m", "test -d /run/systemd/system && echo systemd", "test -c /dev/kvm && echo kvm"],
  ...["command -v apt-get", "node --version", "true"],
].join("; ");

/** With its own session and its output in a file, apt outlives the connection. A rerun waits for it. */
const SHELTERED =
  'exec 9>"$0.lock" && flock 9 && setsid -w "$@" >"$0" 2>&1 9>&- || { tail -n 30 "$0" >&2; exit 1; }';

/** The proxy of /etc/environment, which sudo drops, or else the spec's. */
const THROUGH_PROXY = [
  `set -f; for line in $(grep -si '^[a-z]*_proxy=' /etc/environment | tr -d "\\"' "); do export "$line"; done`,
  '[ "$http_proxy$https_proxy$HTTP_PROXY$HTTPS_PROXY" ] || export http_proxy="$0"',
  'exec "$@"',
].join("; ");

export interface VmHostArgs {
  /** Root, or a user with passwordless sudo. Default: this machine. */
  ssh?: SshArgs;
  /** For apt, which installs Node if the host has none. */
  mirrors?: Mirror[];
  network?: BuildNetwork;
  /** The VM exists only for this build. It is upgraded, may be scrubbed, and nothing on it is released. */
  throwaway?: boolean;
  /** The spec turns acceleration off. */
  withoutKvm?: boolean;
}

function unfit(cause: string, hint: string): DroidkilnError {
  return new DroidkilnError("HOST_UNFIT", `The host ${cause}`, hint);
}

/** A Debian machine with systemd and KVM. Each stage runs there as a unit, detached from the build. */
export class VmHost extends BuildHost {
  override readonly throwaway: boolean;
  override readonly roomHint: string;
  readonly #args: VmHostArgs;
  readonly #shell: RootShell;
  #probe: Promise<string[]> | undefined;
  #prepared: Promise<void> | undefined;

  constructor(args: VmHostArgs = {}) {
    super(vmPaths.home);
    if (args.ssh?.home) {
      const message = `The kvm-vm target keeps its files in ${vmPaths.home}, and takes no other home.`;
      throw new DroidkilnError("SSH_SETTINGS", message, "Mount a larger disk there instead.");
    }
    this.#args = args;
    this.throwaway = args.throwaway ?? false;
    this.connection = args.ssh && resolveSsh(args.ssh);
    this.#shell = rootShell(this.connection);
    this.roomHint = this.throwaway
      ? "Raise `disk` in the spec. The builder's own disk grows with it."
      : `Free some space on ${this.connection?.host ?? "this machine"}, or mount a larger disk at ${vmPaths.home}.`;
  }

  protected putFile(from: string, to: string): Promise<void> {
    return putFile(this.#shell.exec, from, to, "755");
  }

  sendSources(sources: SourceLocations, uploadFolder: string): Promise<SourceLocations> {
    const asUser = ["setpriv", `--reuid=${VM_USER}`, `--regid=${VM_USER}`, "--clear-groups"];
    const exec: Exec = (words, options) => this.#shell.exec([...asUser, ...words], options);
    return sendSources(exec, sources, uploadFolder);
  }

  /** Not in the home: root runs it, so the devices' user must not be able to change it. */
  override runtimePath(): string {
    return `${vmPaths.programs}/bundles/${this.runtimeName}`;
  }

  override commandLines(): CommandLines {
    const words = (command: string): string[] => ["node", this.runtimePath(), "vm", command];
    const line = (command: string): string =>
      `exec ${join([...this.#shell.prefix, ...words(command)])}`;
    const release = `test ! -e ${quote(this.runtimePath())} || ${line("release")}`;
    return {
      create: line(this.connection ? "start-stage" : "stage"),
      delete: this.throwaway ? undefined : release,
      follow: this.connection && words("stage"),
    };
  }

  override installRuntime(): Promise<void> {
    return (this.#prepared ??= this.#prepare());
  }

  protected async look(request: InspectionRequest): Promise<Inspection> {
    if (await this.#hasNode()) return inspectRemote(this.#shell.exec, request);
    return { home: vmPaths.home, arch: "x64", nodeVersion: "", complete: [], claims: [] };
  }

  async #prepare(): Promise<void> {
    if (!(await this.#hasNode())) await this.#installNode();
    const server = `${vmPaths.programs}/bundles/${sha256OfFile(SERVER_BUNDLE)}.mjs`;
    await this.putFile(RUNTIME_BUNDLE, this.runtimePath());
    await this.putFile(SERVER_BUNDLE, server);
    await this.#shell.exec(["node", this.runtimePath(), "vm", "prepare-host"]);
  }

  async #installNode(): Promise<void> {
    const { proxy = "", authorities } = this.#args.network ?? {};
    const exec = (words: string[], stdin?: string): Promise<string> => {
      const shelter = words.includes(UNATTENDED)
        ? ["sh", "-c", THROUGH_PROXY, proxy, "sh", "-c", SHELTERED, "/run/droidkiln-apt"]
        : [];
      return this.#shell.exec([...shelter, ...words], { stdin, timeoutMs: APT_TIMEOUT_MS });
    };
    await installPackages(exec, ["nodejs"], this.#args.mirrors ?? [], {
      upgrade: false,
      authorities,
    });
    this.#probe = undefined;
    await this.#hasNode();
  }

  /** Throws if the host cannot run devices. */
  async #hasNode(): Promise<boolean> {
    const facts = await (this.#probe ??= this.#readFacts());
    const use = "Use an x86-64 machine with Debian 13, or the docker target.";
    if (!facts.includes("x86_64")) throw unfit("is not x86-64.", use);
    if (!facts.includes("systemd")) throw unfit("does not run systemd.", use);
    if (!facts.some((fact) => fact.endsWith("/apt-get"))) throw unfit("has no apt.", use);
    if (!facts.includes("kvm") && !this.#args.withoutKvm) {
      throw new DroidkilnError(
        "KVM_UNAVAILABLE",
        "The host has no /dev/kvm.",
        "In a VM turn on nested virtualization; on bare metal enable VT-x or AMD-V and load the kvm module.",
      );
    }
    const version = facts.find((fact) => /^v\d+\.\d+\.\d+$/.test(fact))?.slice(1);
    if (version !== undefined) requireNode(version, "in its /usr/local/bin or /usr/bin");
    return version !== undefined;
  }

  async #readFacts(): Promise<string[]> {
    try {
      return (await this.#shell.exec(["sh", "-c", PROBE])).split("\n");
    } catch (error) {
      if (codeOf(error) === "SSH_FAILED") throw error;
      const hint = "The kvm-vm target needs root, or a user whose sudo asks for no password.";
      throw unfit(`does not let this user act as root. ${messageOf(error)}`, hint);
    }
  }
}
