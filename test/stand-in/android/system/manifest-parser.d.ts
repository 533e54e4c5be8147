declare module "@devicefarmer/adbkit-apkreader/lib/apkreader/parser/manifest.js" {
  export default class ManifestParser {
    constructor(xml: Buffer);
    parse(): {
      package: string;
      split?: string;
      versionCode?: number;
      versionName?: string;
      usesSdk: { minSdkVersion?: number; targetSdkVersion?: number } | null;
      usesPermissions: { name: string }[];
      instrumentation: { name: string; targetPackage: string } | null;
      application: {
        testOnly?: boolean;
        activities: { name: string; intentFilters: { data: { scheme?: string }[] }[] }[];
        launcherActivities: { name: string }[];
      } | null;
    };
  }
}
