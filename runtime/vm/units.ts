// The units of `android-desktop.target`. They depend on the image alone; settings come at each start.
import { basename } from "node:path";
import { footprintOf } from "../../schemas/footprint.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { devicePort, VM_TARGET, vmPaths } from "../../schemas/vm.ts";
import { STOP_SECONDS } from "../container/layout.ts";
import { planServices, type Service, type ServicePlan } from "../display/services.ts";
import { commandLine, instanceOf, restarting, unitOf, type Unit } from "../display/systemd.ts";
import { devicePaths, hostPaths, NETWORK_USER, unitNames } from "./layout.ts";
import { pastaCommand } from "./network.ts";
import { asDeviceUser, confined, emulatorSandbox, hardened, readOnlyHost } from "./sandbox.ts";

type Image = Pick<Manifest, "machine" | "display">;

/** Each device has a network and a /tmp of its own, so all use the same port and display. */
export const SERVER_PORT = devicePort(1);
const DISPLAY_NUMBER = 99;
const MOST_THREADS = 2048;
/** The server gives up on a boot sooner. */
export const START_SECONDS = 65 * 60;

const own = devicePaths("%i");
const vmCommand = (...args: string[]): string[] => ["node", vmPaths.runtime, "vm", ...args];
const afterSetup = { PartOf: VM_TARGET, Requires: [unitNames.setup], After: [unitNames.setup] };

export function servicePlanOf(manifest: Image, device: string): ServicePlan {
  return planServices({
    manifest,
    server: [
      ...["node", vmPaths.server, "serve", "--image", vmPaths.image],
      ...["--state", `${hostPaths.devices}/${device}`, "--name", "${NAME}", "--exit-on-failure"],
      // Only the port that pasta forwards leads here.
      ...["--listen", "0.0.0.0", "--port", String(SERVER_PORT), "$FLAGS"],
    ],
    serverStopSeconds: STOP_SECONDS,
    runFolder: devicePaths(device).sockets,
    displayNumber: DISPLAY_NUMBER,
  });
}

const displayAccess = { ReadWritePaths: own.sockets, BindPaths: `${own.x11}:/tmp/.X11-unix` };

function displayUnit(service: Service): Unit {
  const { Unit, Service } = unitOf(service, vmCommand("await-socket"));
  const needs = [...afterSetup.Requires, ...service.after.map(({ name }) => instanceOf(name))];
  return {
    Unit: { ...Unit, ...afterSetup, Requires: needs, After: needs, StopWhenUnneeded: "yes" },
    Service: {
      ExecStartPre: service.after.length > 0 ? [] : commandLine(vmCommand("prepare-display", "%i")),
      ...Service,
      // x11vnc's status after SIGTERM.
      SuccessExitStatus: 2,
      ...asDeviceUser,
      ...displayAccess,
      PrivateNetwork: "yes",
    },
  };
}

function deviceUnit(service: Service, display: Service[], memoryMib: number): Unit {
  const { Unit, Service } = unitOf(service, []);
  const needs = [
    unitNames.setup,
    instanceOf("network"),
    ...[Unit.Requires ?? []].flat().map(String),
  ];
  const wants = display.map(({ name }) => instanceOf(name));
  return {
    Unit: {
      ...Unit,
      Description: "Android device %i",
      PartOf: VM_TARGET,
      Requires: needs,
      Wants: wants,
      After: [...new Set([...needs, ...wants])],
      Before: VM_TARGET,
    },
    Service: {
      EnvironmentFile: own.environment,
      ...Service,
      ExecStartPost: commandLine(vmCommand("await-device")),
      TimeoutStartSec: START_SECONDS,
      StateDirectory: `${basename(hostPaths.devices)}/%i`,
      StateDirectoryMode: "0700",
      MemoryMax: `${memoryMib}M`,
      MemorySwapMax: 0,
      TasksMax: MOST_THREADS,
      ...emulatorSandbox(own.network),
      ...displayAccess,
    },
  };
}

const network: Unit = {
  Unit: {
    Description: "Network of Android device %i",
    ...afterSetup,
    StopWhenUnneeded: "yes",
    ...restarting.Unit,
  },
  Service: {
    Type: "exec",
    EnvironmentFile: own.environment,
    ExecStart: commandLine(pastaCommand(["$INBOUND"])),
    ExecStartPost: `+${commandLine(vmCommand("open-network", "%i"))}`,
    ExecStopPost: `+${commandLine(["rm", "-f", own.network])}`,
    ...restarting.Service,
    // pasta's child is its namespace's first process, which ignores SIGTERM.
    KillMode: "mixed",
    User: NETWORK_USER,
    ...confined,
    DeviceAllow: "/dev/net/tun rw",
  },
};

const setup: Unit = {
  Unit: {
    Description: "Settings and tokens of the Android devices",
    PartOf: VM_TARGET,
    Wants: "network-online.target",
    // cloud-init has written its files by then.
    After: ["network-online.target", "cloud-config.target"],
  },
  Service: {
    Type: "oneshot",
    RemainAfterExit: "yes",
    ExecStart: commandLine(vmCommand("setup")),
    RuntimeDirectory: basename(hostPaths.run),
    ConfigurationDirectory: basename(vmPaths.config),
    NoNewPrivileges: "yes",
    ...readOnlyHost,
    UMask: "0022",
  },
};

const https: Unit = {
  Unit: {
    Description: "HTTPS for the Android devices",
    ...afterSetup,
    Before: VM_TARGET,
    ...restarting.Unit,
  },
  Service: {
    Type: "notify",
    // Through env, because a host with no domain has no caddy, and systemd would remark on that.
    ExecStart: commandLine(["env", "caddy", "run", "--config", hostPaths.caddyfile]),
    Environment: ["XDG_DATA_HOME", "XDG_CONFIG_HOME"].map((name) => `${name}=${hostPaths.https}`),
    ...restarting.Service,
    TimeoutStopSec: 10,
    User: "caddy",
    StateDirectory: basename(hostPaths.https),
    StateDirectoryMode: "0700",
    ...hardened,
    CapabilityBoundingSet: "CAP_NET_BIND_SERVICE",
    AmbientCapabilities: "CAP_NET_BIND_SERVICE",
  },
};

const target: Unit = {
  Unit: {
    Description: "Android devices",
    // It is reached when the devices are ready, and the rest of the boot must not wait for that.
    DefaultDependencies: "no",
    Conflicts: "shutdown.target",
    Requires: unitNames.setup,
    After: unitNames.setup,
  },
  Install: { WantedBy: "multi-user.target" },
};

/** For a captured image, where nothing else may make them. It leaves keys that exist alone. */
export const hostKeysUnit: Unit = {
  Unit: {
    Description: "SSH host keys of a new machine",
    After: ["cloud-init.service", "cloud-init-network.service", "google-guest-agent.service"],
    Before: "ssh.service",
    ConditionPathExistsGlob: "!/etc/ssh/ssh_host_*_key",
  },
  Service: { Type: "oneshot", ExecStart: "ssh-keygen -A" },
  Install: { WantedBy: "ssh.service" },
};

/** By file name. */
export function unitsOf(manifest: Image): Record<string, Unit> {
  const { services } = servicePlanOf(manifest, "%i");
  const display = services.filter(({ name }) => name !== "device");
  const templates = services.map((service): [string, Unit] => [
    instanceOf(service.name, ""),
    display.includes(service)
      ? displayUnit(service)
      : deviceUnit(service, display, footprintOf(manifest.machine).memoryMib),
  ]);
  return {
    [VM_TARGET]: target,
    [unitNames.setup]: setup,
    [unitNames.https]: https,
    [instanceOf("network", "")]: network,
    ...Object.fromEntries(templates),
  };
}

/** Every unit that the target may have started. */
export const TARGET_UNITS = [
  ...[VM_TARGET, unitNames.setup, unitNames.https],
  ...["device", "network", "xvfb", "x11vnc"].map((name) => instanceOf(name, "*")),
];
