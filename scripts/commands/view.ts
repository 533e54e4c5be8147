import { locateDevice, type Whereabouts } from "../../runtime/devices/locate.ts";
import { openInBrowser } from "../../runtime/devices/open-browser.ts";
import { LINK_LIFETIME_MS } from "../../runtime/server/access.ts";
import { requestLink } from "../../runtime/server/client.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { say, type Outcome } from "../cli/outcome.ts";

export async function view(
  name: string | undefined,
  options: Whereabouts & { viewOnly?: boolean; print?: boolean; json?: boolean },
): Promise<Outcome> {
  const { viewOnly = false, print, json } = options;
  const endpoint = await locateDevice(homeFolder(), name, options);
  const { url } = endpoint;
  const link = await requestLink(endpoint, { viewOnly });
  if (!print && (await openInBrowser(link)))
    return { json: { url, viewOnly, opened: true }, text: `Opened ${url} in your browser.` };
  if (!json) {
    const purpose = viewOnly ? "to watch" : "to use";
    say(
      `Open this link ${purpose} the device. It works once, within ${formatDuration(LINK_LIFETIME_MS)}.`,
    );
    const { hostname, port } = new URL(url);
    if (process.env.SSH_CONNECTION && hostname === "127.0.0.1")
      say(`From another machine, first run: ssh -L ${port}:${hostname}:${port} THIS_HOST`);
  }
  return { json: { url, viewOnly, opened: false, link }, text: link };
}
