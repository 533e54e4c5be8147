import { randomBytes, randomInt } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { readState, writeState } from "./files.ts";
import type { Machine } from "./machine.ts";
import type { Apk } from "./manifest.ts";
import type { Properties } from "./properties.ts";
import type { Activity } from "./screens.ts";

export interface Package extends Apk {
  paths: string[];
  system: boolean;
}

export interface Session {
  id: number;
  folder: string;
  flags: Set<string>;
}

/** Its message is what stands between the brackets of `Failure [...]`. */
export class InstallFailure extends Error {}

const FILE = "/data/system/packages.json";
const HOME_FILE = "/data/system/package-restrictions.json";
/** PackageManagerService's WRITE_SETTINGS_DELAY. */
const WRITE_DELAY_MS = 10_000;
export const LAUNCHER = "com.android.launcher3";
const TASKBAR = "com.farmerbb.taskbar.androidx86";
const HOME_APPS = [TASKBAR, LAUNCHER];
export const BROWSER = "org.chromium.webview_shell";
export const RESOLVER = { package: "android", class: "com.android.internal.app.ResolverActivity" };

function systemPackage(name: string, path: string, api: number, activity?: string): Package {
  return {
    ...{ name, paths: [path], system: true, versionCode: api, minSdk: api, targetSdk: api },
    ...{ testOnly: false, abis: [], launchable: Boolean(activity) && !HOME_APPS.includes(name) },
    ...{ permissions: [], hasCode: true, schemes: name === BROWSER ? ["http", "https"] : [] },
    activities: activity ? [`${name}.${activity}`] : [],
  };
}

/** The checks and their wording are PackageInstallerSession's and PackageManagerService's. */
export class Packages {
  readonly sessions = new Map<number, Session>();
  private readonly builtIn: Package[];
  private readonly api: number;
  private installed: Package[];
  private pendingHome?: { name: string; timer: NodeJS.Timeout };
  private savedHome?: string;

  constructor(
    private readonly machine: Machine,
    private readonly properties: Properties,
  ) {
    const api = (this.api = Number(properties.get("ro.build.version.sdk")));
    const app = (name: string, folder: string, activity?: string) =>
      systemPackage(name, `/system/priv-app/${folder}/${folder}.apk`, api, activity);
    const headless = properties.get("ro.product.name").includes("slim");
    this.builtIn = [
      systemPackage("android", "/system/framework/framework-res.apk", api),
      app("com.android.shell", "Shell"),
      app("com.android.providers.settings", "SettingsProvider"),
      ...(headless
        ? []
        : [
            app("com.android.systemui", "SystemUI"),
            app("com.android.settings", "Settings", "Settings"),
            app(LAUNCHER, "Launcher3", "Launcher"),
            { ...app(BROWSER, "Browser2", "WebViewBrowserActivity"), launchable: false },
          ]),
      // device/generic/common's packages.mk.
      ...(properties.get("ro.hardware") === "android_x86_64"
        ? [app(TASKBAR, "Taskbar", "HomeActivity")]
        : []),
    ];
    this.savedHome = readState<string>(machine, HOME_FILE);
    this.installed = readState<Package[]>(machine, FILE) ?? [];
  }

  get all(): Package[] {
    return [...this.builtIn, ...this.installed];
  }

  find(name: string): Package | undefined {
    return this.all.find((candidate) => candidate.name === name);
  }

  get homeApps(): Package[] {
    return HOME_APPS.flatMap((name) => this.find(name) ?? []);
  }

  /** What the HOME intent starts. With several home apps and no choice, that is the question. */
  get home(): Activity | undefined {
    const { homeApps } = this;
    const chosen = this.pendingHome?.name ?? this.savedHome;
    if (!chosen && homeApps.length > 1) return RESOLVER;
    const app = chosen ? this.find(chosen) : homeApps[0];
    return app && { package: app.name, class: app.activities[0] ?? "" };
  }

  chooseHome(name: string): void {
    this.dropPendingWrite();
    this.pendingHome = { name, timer: setTimeout(() => this.writePending(), WRITE_DELAY_MS) };
  }

  writePending(): void {
    if (!this.pendingHome) return;
    this.savedHome = this.pendingHome.name;
    this.dropPendingWrite();
    writeState(this.machine, HOME_FILE, this.savedHome);
  }

  dropPendingWrite(): void {
    clearTimeout(this.pendingHome?.timer);
    this.pendingHome = undefined;
  }

  createSession(flags: Set<string>): Session {
    const id = randomInt(1, 2 ** 31);
    const session = { id, flags, folder: `/data/app/vmdl${id}.tmp` };
    mkdirSync(this.machine.path(session.folder));
    this.sessions.set(id, session);
    return session;
  }

  abandon(session: Session): void {
    this.sessions.delete(session.id);
    this.remove(session.folder);
  }

  async commit(session: Session): Promise<Package> {
    try {
      const apks = await this.parse(session);
      const base = this.checkSet(apks);
      this.checkFit(session, { ...base, abis: apks.flatMap(({ abis }) => abis) });
      const folder = `/data/app/${base.name}-${randomBytes(16).toString("base64url")}==`;
      mkdirSync(this.machine.path(folder));
      const paths = apks.map(({ file, split }) => {
        const path = `${folder}/${split ? `split_${split}` : "base"}.apk`;
        renameSync(this.machine.path(file), this.machine.path(path));
        this.machine.fsync(path);
        return path;
      });
      const added = { ...base, paths: paths.sort(), system: false };
      this.replace(base.name, [added]);
      return added;
    } finally {
      this.abandon(session);
    }
  }

  uninstall(name: string): boolean {
    if (this.find(name)?.system !== false) return false;
    this.replace(name, []);
    return true;
  }

  private replace(name: string, added: Package[]): void {
    const old = this.installed.find((candidate) => candidate.name === name);
    this.installed = [...this.installed.filter((candidate) => candidate !== old), ...added];
    writeState(this.machine, FILE, this.installed);
    if (old?.paths[0]) this.remove(old.paths[0].replace(/\/[^/]+$/, ""));
  }

  private remove(folder: string): void {
    rmSync(this.machine.path(folder), { recursive: true, force: true });
  }

  private async parse({ folder }: Session): Promise<(Apk & { file: string })[]> {
    const { readApk } = await import("./manifest.ts");
    const files = readdirSync(this.machine.path(folder)).map((name) => `${folder}/${name}`);
    return files.map((file) => {
      try {
        return { ...readApk(this.machine.path(file)), file };
      } catch {
        throw new InstallFailure(
          `INSTALL_PARSE_FAILED_NOT_APK: Failed to parse ${file}: Failed to load asset path ${file}`,
        );
      }
    });
  }

  private checkSet(apks: (Apk & { file: string })[]): Apk {
    const invalid = (why: string) => new InstallFailure(`INSTALL_FAILED_INVALID_APK: ${why}`);
    const [first] = apks;
    if (!first) throw invalid("No packages staged");
    const splits = new Set<string | undefined>();
    for (const { file, name, split, versionCode } of apks) {
      if (splits.has(split)) throw invalid(`Split ${split ?? "null"} was defined multiple times`);
      splits.add(split);
      if (name !== first.name) {
        throw invalid(`${file} package ${name} inconsistent with ${first.name}`);
      }
      if (versionCode !== first.versionCode) {
        throw invalid(`${file} version code ${versionCode} inconsistent with ${first.versionCode}`);
      }
    }
    const base = apks.find(({ split }) => !split);
    if (!base) throw invalid("Full install must include a base package");
    return base;
  }

  private checkFit({ flags, folder }: Session, apk: Apk): void {
    const { api } = this;
    const old = this.find(apk.name);
    if (old && old.versionCode > apk.versionCode && !flags.has("-d")) {
      const detail = `: Downgrade detected: Update version code ${apk.versionCode} is older than current ${old.versionCode}`;
      throw new InstallFailure(`INSTALL_FAILED_VERSION_DOWNGRADE${api >= 33 ? detail : ""}`);
    }
    const abis = this.properties.get("ro.product.cpu.abilist").split(",");
    if (apk.abis.length > 0 && !apk.abis.some((abi) => abis.includes(abi))) {
      const code = "INSTALL_FAILED_NO_MATCHING_ABIS: ".repeat(api >= 33 ? 2 : 1);
      throw new InstallFailure(`${code}Failed to extract native libraries, res=-113`);
    }
    if (apk.minSdk > api) {
      throw new InstallFailure(
        `INSTALL_FAILED_OLDER_SDK: Failed parse during installPackageLI: ${folder}/base.apk (at Binary XML file line #7): Requires newer sdk version #${apk.minSdk} (current version is #${api})`,
      );
    }
    const floor = api >= 35 ? 24 : api === 34 ? 23 : 0;
    if (apk.targetSdk < floor && !flags.has("--bypass-low-target-sdk-block")) {
      throw new InstallFailure(
        `INSTALL_FAILED_DEPRECATED_SDK_VERSION: App package must target at least SDK version ${floor}, but found ${apk.targetSdk}`,
      );
    }
    if (apk.testOnly && !flags.has("-t")) {
      throw new InstallFailure("INSTALL_FAILED_TEST_ONLY: installPackageLI");
    }
    if (old && (old.system || flags.has("-R"))) {
      throw new InstallFailure(
        old.system
          ? `INSTALL_FAILED_UPDATE_INCOMPATIBLE: Package ${apk.name} signatures do not match previously installed version; ignoring!`
          : `INSTALL_FAILED_ALREADY_EXISTS: Attempt to re-install ${apk.name} without first uninstalling.`,
      );
    }
  }
}
