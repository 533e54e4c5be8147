/** Each host program or file that building the stand-in needs, and the Debian package that has it. */
export const standInPackages: Record<string, string> = {
  mmdebstrap: "mmdebstrap",
  // Ubuntu lacks it, and mmdebstrap checks Debian's packages with it.
  "/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
  mksquashfs: "squashfs-tools",
  mke2fs: "e2fsprogs",
  xorriso: "xorriso",
  cpio: "cpio",
  xz: "xz-utils",
  zip: "zip",
  unzip: "unzip",
};
