import { deviceHostname, devicePort } from "../../schemas/vm.ts";
import type { VmSettings } from "../../schemas/vm-settings.ts";
import { localUrl } from "../server/protocol.ts";
import { deviceNumbers } from "./settings.ts";

/** Where a device's server is, for a program on the VM. */
export const plainUrlOf = ({ listen = "127.0.0.1" }: VmSettings, device: number): string =>
  localUrl(listen, devicePort(device));

export const publicUrlOf = (settings: VmSettings, device: number): string =>
  settings.domain
    ? `https://${deviceHostname(settings.domain, device)}`
    : plainUrlOf(settings, device);

/** Caddy listens on TCP port 443 alone, where it also proves the names to a public authority. */
export function caddyfileOf(settings: VmSettings): string {
  const general = [
    ...["admin off", "skip_install_trust", "auto_https disable_redirects", "grace_period 2s"],
    ...(settings.certificates === "internal" ? ["local_certs"] : []),
    "servers {\n\t\tprotocols h1 h2\n\t}",
  ];
  const sites = deviceNumbers(settings).map(
    (device) =>
      `${publicUrlOf(settings, device)} {\n\treverse_proxy ${plainUrlOf(settings, device)}\n}\n`,
  );
  return [`{\n\t${general.join("\n\t")}\n}\n`, ...sites].join("\n");
}
