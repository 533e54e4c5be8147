import { readFileSync } from "node:fs";
import { locateDevice, type Whereabouts } from "../../runtime/devices/locate.ts";
import { openInBrowser } from "../../runtime/devices/open-browser.ts";
import { LINK_LIFETIME_MS } from "../../runtime/server/access.ts";
import { parsePort } from "../../runtime/server/addresses.ts";
import { requestLink, type Endpoint } from "../../runtime/server/client.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { say, type Outcome } from "../cli/outcome.ts";
import { viewFleet } from "./wall.ts";

interface ViewOptions extends Whereabouts {
  viewOnly?: boolean;
  print?: boolean;
  json?: boolean;
  ssh?: string;
  sshKey?: string;
  sshHostKey?: string;
  port?: string;
}

async function reach(name: string | undefined, options: ViewOptions): Promise<Endpoint> {
  const { ssh: host, sshKey, sshHostKey: hostKey, port, url, tokenFile } = options;
  const misplaced = host === undefined ? [sshKey, hostKey, port] : [url, tokenFile];
  if (misplaced.some((value) => value !== undefined)) {
    const hint =
      "--ssh-key, --ssh-host-key and --port go with --ssh; --url and --token-file do not.";
    throw new DroidkilnError("USAGE", "These options do not go together.", hint);
  }
  if (host === undefined) return locateDevice(homeFolder(), name, options);
  const { tunnelToVm } = await import("./vm-tunnel.ts");
  const ssh = { host, hostKey, privateKey: sshKey && readFileSync(sshKey, "utf8") };
  return tunnelToVm(ssh, name, port === undefined ? undefined : parsePort(port));
}

export async function view(name: string | undefined, options: ViewOptions): Promise<Outcome> {
  const wall = await viewFleet(name, options);
  if (wall) return wall;
  const { viewOnly = false, print, json, ssh } = options;
  const endpoint = await reach(name, options);
  const { url } = endpoint;
  const link = await requestLink(endpoint, { viewOnly });
  const opened = !print && (await openInBrowser(link));
  if (ssh) {
    setInterval(() => undefined, 3600_000);
    say(`${url} leads to ${ssh} until you press Ctrl-C.`);
  }
  if (opened) return { json: { url, viewOnly, opened }, text: `Opened ${url} in your browser.` };
  if (!json) {
    const purpose = viewOnly ? "to watch" : "to use";
    say(
      `Open this link ${purpose} the device. It works once, within ${formatDuration(LINK_LIFETIME_MS)}.`,
    );
    const { hostname, port } = new URL(url);
    if (process.env.SSH_CONNECTION && hostname === "127.0.0.1")
      say(`From another machine, first run: ssh -L ${port}:${hostname}:${port} THIS_HOST`);
  }
  return { json: { url, viewOnly, opened, link }, text: link };
}
