import { DroidkilnError } from "../../schemas/errors.ts";
import { devicePort, type VmDevice } from "../../schemas/vm.ts";
import { fetchHealth, requestLink, type Endpoint } from "../server/client.ts";
import { plainUrlOf, publicUrlOf } from "./https.ts";
import { deviceNumbers, readSettings, tokenOf } from "./settings.ts";

export async function listDevices(): Promise<VmDevice[]> {
  const settings = await readSettings();
  const describe = async (number: number): Promise<VmDevice> => {
    const { state } = await fetchHealth({ url: plainUrlOf(settings, number) }).catch(() => ({
      state: "stopped",
    }));
    const [port, url] = [devicePort(number), publicUrlOf(settings, number)];
    const address = new URL(plainUrlOf(settings, number)).hostname;
    return { number, address, port, url, token: await tokenOf(number), state };
  };
  return Promise.all(deviceNumbers(settings).map(describe));
}

export async function findDevice(
  given = "1",
): Promise<Required<Pick<Endpoint, "url" | "token">> & { base: string }> {
  const settings = await readSettings();
  const device = deviceNumbers(settings).find((number) => String(number) === given);
  if (device === undefined) {
    const hint = "`droidkiln-vm devices` lists them.";
    throw new DroidkilnError("DEVICE_NOT_FOUND", `There is no device "${given}".`, hint);
  }
  const [url, base] = [plainUrlOf(settings, device), publicUrlOf(settings, device)];
  return { url, base, token: await tokenOf(device) };
}

export async function linkTo(given: string | undefined, viewOnly: boolean): Promise<string> {
  const { base, ...endpoint } = await findDevice(given);
  return requestLink(endpoint, { viewOnly, base });
}
