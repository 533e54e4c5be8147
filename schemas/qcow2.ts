// What the qcow2 provider asks of this machine.
import { resolve } from "node:path";
import { isUrl } from "./spec/sources.ts";

export const DEFAULT_BASE_DISK =
  "https://cloud.debian.org/images/cloud/trixie/latest/debian-13-generic-amd64.qcow2";

export interface BaseDisk {
  /** A URL or an absolute path. */
  source: string;
  /** `sha256:…` */
  digest?: string;
  mirrors?: string[];
}

export interface LocalVmRequest {
  /** Holds all of the VM. */
  folder: string;
  name: string;
  /** A disk of ours. Default: the base. */
  image?: string;
  base: BaseDisk;
  cores: number;
  memoryMib: number;
  diskGib: number;
  userData: string;
  lifetimeSeconds?: number;
}

export function resolveDisk(source: string, from: string): string {
  return isUrl(source) ? source : resolve(from, source);
}
