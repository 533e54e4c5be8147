// The timed side, in a process of its own so that its start-up and memory count.
import { readFile } from "node:fs/promises";
import { DownloadStore } from "../../../runtime/provision/downloads/store.ts";
import { installSdk } from "../../../runtime/provision/sdk/install.ts";
import type { SdkLock } from "../../../schemas/generated/sdk.ts";

const lock = JSON.parse(await readFile("../lock.json", "utf8")) as SdkLock;
await installSdk(lock, ".", { store: new DownloadStore({ folder: "store" }) });
console.log(process.resourceUsage().maxRSS * 1024);
