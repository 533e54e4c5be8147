import { mkdir } from "node:fs/promises";
import { requireDocker } from "../../runtime/container/docker.ts";
import { checkDisks } from "../../runtime/devices/check-disks.ts";
import { kvmObstacle, qemuVersion } from "../../runtime/engines/qemu/host.ts";
import { freeBytes } from "../../runtime/host/free-space.ts";
import { withScratch } from "../../runtime/provision/store/scratch.ts";
import { reportOf } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatBytes, MIB } from "../../schemas/sizes.ts";
import { checkStacks } from "../build/stack-troubles.ts";
import { table, type Outcome } from "../cli/outcome.ts";
import { requireAdb } from "../run/adb.ts";
import { findPulumi, hasCommandPlugin, hasLanguageHost } from "../setup/pulumi.ts";
import { installCommand, missingPrograms, qemuTargetPrograms } from "../setup/system-packages.ts";

interface Finding {
  status: "ok" | "warning" | "failed";
  detail: string;
  fix?: string;
}

const COMFORTABLE_SPACE = 10 * 1024 * MIB;

const ok = (detail: string): Finding => ({ status: "ok", detail });
const warning = (detail: string, fix: string): Finding => ({ status: "warning", detail, fix });

const checks: Record<string, () => Finding | Promise<Finding>> = {
  node: () => ok(`${process.versions.node} on ${process.platform} ${process.arch}`),
  programs() {
    const missing = missingPrograms(qemuTargetPrograms);
    const names = Object.keys(missing).join(", ");
    if (!names) return ok(Object.keys(qemuTargetPrograms).join(", "));
    return {
      status: "failed",
      detail: `missing: ${names}`,
      fix: installCommand(missing) ?? "Install them.",
    };
  },
  qemu: async () => ok(await qemuVersion()),
  async kvm() {
    const obstacle = await kvmObstacle();
    if (!obstacle) return ok("present; the first boot tries it with a test kernel");
    return warning(
      `not usable: ${obstacle}`,
      "QEMU systems still run, many times slower. Google's emulator needs KVM.",
    );
  },
  async docker() {
    try {
      return ok(`engine ${await requireDocker()}`);
    } catch (error) {
      const { message, hint } = reportOf(error);
      return warning(`SDK systems cannot be built. ${message}`, hint);
    }
  },
  adb() {
    try {
      return ok(requireAdb());
    } catch (error) {
      const { message, hint } = reportOf(error);
      return warning(`${message} Only \`run\` and \`forward\` need it.`, hint);
    }
  },
  async home() {
    const home = homeFolder();
    await mkdir(home, { recursive: true, mode: 0o700 });
    const free = await withScratch(home, freeBytes);
    const detail = `${home}, ${formatBytes(free)} free`;
    return free >= COMFORTABLE_SPACE
      ? ok(detail)
      : warning(detail, "Run `droidkiln prune`, or point DROIDKILN_HOME at a larger disk.");
  },
  async disks() {
    const { checked, problems } = await checkDisks(homeFolder());
    if (problems.length === 0) return ok(`${checked} checked, of images and devices`);
    return {
      status: "failed",
      detail: problems.join("; "),
      fix: "Delete a damaged image's folder and build or import it again. `droidkiln stop NAME --remove` discards a device.",
    };
  },
  pulumi() {
    const pulumi = findPulumi();
    return pulumi
      ? ok(`in ${pulumi.binDir}`)
      : warning("not installed", "`droidkiln build` installs it for itself.");
  },
  "command plugin": () =>
    hasCommandPlugin()
      ? ok("installed")
      : warning("not installed", "The first build downloads it, or says how to supply it."),
  "language host"() {
    const pulumi = findPulumi();
    if (pulumi && hasLanguageHost(pulumi)) return ok("installed");
    return warning(
      "pulumi-language-nodejs is missing, so plain `pulumi up` cannot run",
      "Install Pulumi's official release, which has it. `droidkiln build` does not need it.",
    );
  },
  async stacks() {
    const { checked, troubles } = await checkStacks();
    if (troubles.length === 0) return ok(`${checked} checked, on file backends`);
    return warning(
      troubles.map(({ detail }) => detail).join("; "),
      troubles.map(({ fix }) => fix).join(" "),
    );
  },
};

async function attempt(check: () => Finding | Promise<Finding>): Promise<Finding> {
  try {
    return await check();
  } catch (error) {
    const { code, message, hint } = reportOf(error);
    return {
      status: "failed",
      detail: message,
      fix: code === "PROGRAM_MISSING" ? undefined : hint,
    };
  }
}

export async function doctor(): Promise<Outcome> {
  const findings = await Promise.all(
    Object.entries(checks).map(async ([name, check]) => ({ name, ...(await attempt(check)) })),
  );
  // With Docker there is something to build, though QEMU is missing.
  if (findings.some(({ name, status }) => name === "docker" && status === "ok")) {
    for (const finding of findings)
      if (["programs", "qemu"].includes(finding.name) && finding.status === "failed")
        finding.status = "warning";
  }
  const rows = findings.flatMap(({ name, status, detail, fix }) => [
    [status, name, detail],
    ...(fix ? [["", "", fix]] : []),
  ]);
  return {
    json: findings,
    text: table(rows),
    no: findings.some(({ status }) => status === "failed"),
  };
}
