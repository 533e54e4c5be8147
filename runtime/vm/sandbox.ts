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

const NEEDLESS_CALLS = "~@clock @cpu-emulation @module @obsolete @raw-io @reboot @swap";

/**
 * As far as pasta can be confined. It makes namespaces and mounts, and then confines itself further.
 * NoNewPrivileges would keep its child from leaving Debian's AppArmor profile.
 */
export const confined: Section = {
  ...readOnlyHost,
  CapabilityBoundingSet: "",
  DevicePolicy: "closed",
  ProtectClock: "yes",
  ProtectKernelModules: "yes",
  RestrictAddressFamilies: "AF_UNIX AF_INET AF_INET6 AF_NETLINK",
  RestrictRealtime: "yes",
  LockPersonality: "yes",
  SystemCallFilter: NEEDLESS_CALLS,
  SystemCallErrorNumber: "EPERM",
};

/** MemoryDenyWriteExecute is missing because Node and the emulator both compile code as they run. */
export const hardened: Section = {
  ...confined,
  NoNewPrivileges: "yes",
  ProtectHostname: "yes",
  ProtectKernelLogs: "yes",
  ProtectKernelTunables: "yes",
  ProtectProc: "invisible",
  RestrictNamespaces: "yes",
  SystemCallFilter: `${NEEDLESS_CALLS} @mount`,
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
