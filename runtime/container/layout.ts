export * from "../../schemas/container.ts";

/** The volume that every builder of a Docker engine has as its home. */
export const VOLUME = "droidkiln";

export const labels = {
  /** On every image that has Node, with the version of this layout. */
  layout: "droidkiln.layout",
  /** On a verified image: part of its manifest, as JSON. */
  summary: "droidkiln.summary",
  baseName: "org.opencontainers.image.base.name",
  baseDigest: "org.opencontainers.image.base.digest",
};
