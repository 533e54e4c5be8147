// The commands that read only what they are given.
import { fs, path } from "zx";
import { treeServerApks } from "../../../schemas/tree-server.ts";
import { times, type Call, type Case } from "./case.ts";

const node = (attributes: string, row: number, inside = ""): string =>
  `<node ${attributes} package="com.shop" enabled="true" bounds="[0,${row}][1080,${row + 1}]">${inside}</node>`;

/** A list whose rows each have a caption, a picture and the same button, which is the hard case for refs. */
function listOf(nodes: number): string {
  const rows = times(nodes / 4, (row) => {
    const caption = node(`class="android.widget.TextView" text="Item ${row}"`, row);
    const picture = node('class="android.widget.ImageView"', row);
    const button = node('class="android.widget.Button" text="Add" clickable="true"', row);
    return node('class="android.widget.LinearLayout"', row, caption + picture + button);
  });
  const list = `class="android.widget.ListView" scrollable="true" bounds="[0,0][1080,${nodes}]"`;
  return `<hierarchy rotation="0"><node ${list}>${rows.join("")}</node></hierarchy>`;
}

/** `mirror` serves `scratch` by file name. */
export async function fileCases(scratch: string, spec: string, mirror: string): Promise<Case[]> {
  const inScratch = (name: string): string => path.join(scratch, name);
  const call = (prints: string, ...args: string[]): Call => ({
    args,
    prints,
    home: inScratch("files-home"),
  });
  const [apk = ""] = treeServerApks();
  await fs.copy(apk, inScratch("app.apk"));

  async function specWith(name: string, keys: object): Promise<string> {
    await fs.writeJson(inScratch(`${name}.json`), { extends: spec, ...keys }, { spaces: 1 });
    return inScratch(`${name}.json`);
  }
  async function apps(count: number): Promise<string[]> {
    const files = times(count, (index) => inScratch(`app-${index}.apk`));
    for (const file of files) if (!fs.existsSync(file)) await fs.link(inScratch("app.apk"), file);
    return files;
  }
  async function files(count: number): Promise<object[]> {
    const from = inScratch(`files-${count}`);
    if (!fs.existsSync(from))
      for (const name of times(count, String)) await fs.outputFile(path.join(from, name), name);
    return [{ from, to: "/sdcard/Download/" }];
  }
  async function preview(keys: object): Promise<Call> {
    const file = await specWith("previewed", keys);
    return call("7 of 7 stages would run", "build", "--preview", file);
  }

  return [
    { name: "--help", usual: 1, prepare: () => Promise.resolve(call("Usage:", "--help")) },
    {
      name: "validate, specs",
      usual: 10,
      async prepare(count) {
        const specs = await Promise.all(times(count, (index) => specWith(`spec-${index}`, {})));
        return call(`spec-${count}.json is valid`, "validate", ...specs);
      },
    },
    {
      name: "validate, settings",
      usual: 100,
      async prepare(count) {
        const global = Object.fromEntries(times(count, (index) => [`key_${index}`, index]));
        return call("is valid", "validate", await specWith("settings", { settings: { global } }));
      },
    },
    {
      name: "lock, apps",
      usual: 3,
      async prepare(count) {
        const urls = times(count, (index) => `${mirror}/${index}/app.apk`);
        const file = await specWith("locked", { apps: urls });
        return call(`/${count}/app.apk`, "lock", "--update", file);
      },
    },
    {
      name: "apk inspect, apps",
      usual: 3,
      prepare: async (count) =>
        call(`app-${count}.apk`, "apk", "inspect", "--json", ...(await apps(count))),
    },
    {
      name: "build --preview, apps",
      usual: 3,
      prepare: async (count) => preview({ apps: await apps(count) }),
    },
    {
      name: "build --preview, files",
      usual: 100,
      prepare: async (count) => preview({ files: await files(count) }),
    },
    {
      name: "observe --from, nodes",
      usual: 1000,
      async prepare(count) {
        await fs.writeFile(inScratch("dump.xml"), listOf(count));
        const options = ["--from", inScratch("dump.xml"), "--max-lines", "1"];
        return call(`[${2 * Math.floor(count / 4)} more lines cut`, "observe", ...options);
      },
    },
  ];
}
