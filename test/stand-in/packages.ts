/** Each host program that building the stand-in needs, and the Debian package that has it. */
export const standInPackages: Record<string, string> = {
  mmdebstrap: "mmdebstrap",
  mksquashfs: "squashfs-tools",
  mke2fs: "e2fsprogs",
  xorriso: "xorriso",
  cpio: "cpio",
  xz: "xz-utils",
  zip: "zip",
  unzip: "unzip",
};
