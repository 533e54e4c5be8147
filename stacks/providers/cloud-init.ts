import * as pulumi from "@pulumi/pulumi";
import type { VmRequest } from "./provider.ts";

/** The user that `cloudInit` makes. */
export const LOGIN_USER = "droidkiln-admin";

export interface CloudInitOptions {
  /** Powers the VM off at the end of its lifetime, for a cloud that has no deadline of its own. */
  powerOffTimer?: boolean;
}

/** User data that lets the login key in and gives sshd the host key. It is a secret. */
export function cloudInit(
  { loginKey, hostKey, lifetimeSeconds }: VmRequest,
  { powerOffTimer }: CloudInitOptions = {},
): pulumi.Output<string> {
  // A transient unit is not on the disk, so no image inherits it.
  const timer = [
    ...["systemd-run", `--on-boot=${lifetimeSeconds ?? 0}`],
    // By default a timer starts after sysinit.target, which waits for this very command.
    ...["--timer-property=DefaultDependencies=no", "systemctl", "poweroff"],
  ];
  const bootcmd = powerOffTimer && lifetimeSeconds ? [timer] : [];
  const config = {
    users: [
      {
        name: LOGIN_USER,
        shell: "/bin/bash",
        sudo: "ALL=(ALL) NOPASSWD:ALL",
        ssh_authorized_keys: [loginKey],
      },
    ],
    ssh_pwauth: false,
    ssh_deletekeys: true,
    ssh_keys: { ed25519_private: hostKey.privateKey, ed25519_public: hostKey.publicKey },
    ...(bootcmd.length > 0 ? { bootcmd } : {}),
  };
  return pulumi.secret(pulumi.interpolate`#cloud-config\n${pulumi.jsonStringify(config)}\n`);
}
