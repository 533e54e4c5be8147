import { VM_USER } from "../../schemas/vm.ts";
import type { Section } from "../display/systemd.ts";
import { hostPaths } from "./layout.ts";

/** A read-only system, and no home folders. */
export const readOnlyHost: Section = {
  ProtectSystem: "strict",
  ProtectHome: "yes",
  PrivateTmp: "yes",
  ProtectControlGroups: "yes",
  UMask: "0077",
};

/** MemoryDenyWriteExecute is missing because Node and the emulator both compile code as they run. */
export const hardened: Section = {
  ...readOnlyHost,
  NoNewPrivileges: "yes",
  CapabilityBoundingSet: "",
  DevicePolicy: "closed",
  ProtectClock: "yes",
  ProtectHostname: "yes",
  ProtectKernelLogs: "yes",
  ProtectKernelModules: "yes",
  ProtectKernelTunables: "yes",
  ProtectProc: "invisible",
  RestrictAddressFamilies: "AF_UNIX AF_INET AF_INET6 AF_NETLINK",
  RestrictNamespaces: "yes",
  RestrictRealtime: "yes",
  LockPersonality: "yes",
  SystemCallFilter: "~@clock @cpu-emulation @module @mount @obsolete @raw-io @reboot @swap",
  SystemCallErrorNumber: "EPERM",
};

export const asDeviceUser: Section = { User: VM_USER, Group: VM_USER, ...hardened };

/** For whatever runs an emulator: a device, or a stage that boots. */
export function emulatorSandbox(namespaceFile: string): Section {
  return {
    ...asDeviceUser,
    SupplementaryGroups: "kvm",
    DeviceAllow: "/dev/kvm rw",
    NetworkNamespacePath: namespaceFile,
    BindReadOnlyPaths: `${hostPaths.resolver}:/etc/resolv.conf`,
  };
}
