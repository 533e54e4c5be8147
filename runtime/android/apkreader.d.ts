// The package ships no types. This is the part that we use.
declare module "@devicefarmer/adbkit-apkreader" {
  interface ApkManifest {
    package?: string;
    versionCode?: number;
    split?: string;
  }
  const ApkReader: { open(path: string): Promise<{ readManifest(): Promise<ApkManifest> }> };
  export default ApkReader;
}
