declare module "@devicefarmer/adbkit-apkreader/lib/apkreader/parser/manifest.js" {
  export default class ManifestParser {
    constructor(xml: Buffer);
    parse(): {
      package: string;
      split?: string;
      versionCode?: number;
      versionName?: string;
      usesSdk: { minSdkVersion?: number; targetSdkVersion?: number } | null;
      application: {
        testOnly?: boolean;
        activities: { name: string }[];
        launcherActivities: { name: string }[];
      } | null;
    };
  }
}
