import type { Machine, Screen } from "../../../schemas/generated/machine.ts";
import { machineFiles } from "../machine-files.ts";
import { qemuFiles } from "./disks.ts";

export const QEMU = "qemu-system-x86_64";
export const SERIAL_LOG = `${machineFiles.logs}/serial.log`;

export interface QemuHost {
  kvm: boolean;
  version: string;
  /** With the distribution's own revision, if it has one. */
  build?: string;
  arch: NodeJS.Architecture;
  memoryMib: number;
}

/** Modes of QEMU's VGA BIOS, by area. The guest's framebuffer can take no other. */
const VGA_MODES = [
  [640, 480],
  [800, 600],
  [1024, 768],
  [1280, 720],
  [1280, 768],
  [1280, 800],
  [1440, 900],
  [1280, 1024],
  [1600, 900],
  [1680, 1050],
  [1600, 1200],
  [1920, 1080],
  [1920, 1200],
  [2560, 1440],
  [2560, 1600],
] as const;

/** Any other size is set by `wm size`, which Android caps at twice the framebuffer's. */
export function framebufferFor({ width, height }: Screen): string {
  const mode =
    VGA_MODES.find(([w, h]) => w === width && h === height) ??
    VGA_MODES.find(([w, h]) => w >= Math.min(width, 1024) && 2 * w >= width && 2 * h >= height);
  return (mode ?? [2560, 1600]).join("x");
}

function kernelCommandLine({ screen, kernelArguments }: Machine): string {
  return [
    "root=/dev/ram0 console=ttyS0 panic=-1 SRC= DATA=vdb",
    // On a busy host the kernel can miss timer ticks in its early test, and then panics.
    "no_timer_check",
    // Otherwise eth0 hides behind a fake Wi-Fi, gets no address, and adb stays offline.
    "VIRT_WIFI=0",
    "SETUPWIZARD=0 nomodeset HWACCEL=0",
    `UVESA_MODE=${framebufferFor(screen)} DPI=${screen.density}`,
    ...kernelArguments,
  ].join(" ");
}

export const MACHINE_TYPE = "pc";
/**
 * x86-64-v2, which Android needs. Anything newer, such as AVX, is slow to emulate. RDRAND is how a
 * clone with Android 9's kernel gets randomness of its own.
 */
export const EMULATED_CPU = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand";

export function isAtLeast({ version }: Pick<QemuHost, "version">, release: string): boolean {
  return version.localeCompare(release, "en", { numeric: true }) >= 0;
}

function processor({ kvm, version, arch, memoryMib }: QemuHost): string[] {
  if (kvm) return ["-accel", "kvm", "-cpu", "host"];
  // x86 orders memory more strictly than Arm. QEMU has the barriers for that since 8.1.
  const threadsAreSafe = arch === "x64" || isAtLeast({ version }, "8.1");
  const cacheMib = memoryMib >= 7 * 1024 ? 512 : 256;
  return [
    ...["-accel", `tcg,thread=${threadsAreSafe ? "multi" : "single"},tb-size=${cacheMib}`],
    ...["-cpu", EMULATED_CPU],
  ];
}

/** Each layer is named, so QEMU never follows a path that it finds in a disk's header. */
function dataDisk(layers: string[]): string {
  const chain = layers.reduce<object | null>(
    (backing, filename) => ({ driver: "qcow2", file: { driver: "file", filename }, backing }),
    null,
  );
  return JSON.stringify({ ...chain, "node-name": "data", discard: "unmap" });
}

/** Before 8.2, QEMU opens the file for writing even where it only maps it privately. */
export const opensRamReadOnly = (host: QemuHost): boolean => isAtLeast(host, "8.2");

/** Puts the guest's memory in the RAM file. It keeps the name that it has without, as a stream needs. */
export function ramFileArguments(
  { memoryMib }: Machine,
  host: QemuHost,
  mapping: "shared" | "private",
): string[] {
  const privately = opensRamReadOnly(host) ? "share=off,readonly=on,rom=off" : "share=off";
  const options = `size=${memoryMib}M,mem-path=${qemuFiles.ram},${mapping === "shared" ? "share=on" : privately}`;
  return [
    "-object",
    `memory-backend-file,id=pc.ram,${options}`,
    "-machine",
    "memory-backend=pc.ram",
  ];
}

/** Paths are relative to the machine folder, where QEMU runs. */
export function qemuArguments(
  machine: Machine,
  layers: string[],
  host: QemuHost,
  vncSocket?: string,
): string[] {
  // Port 0 lets the kernel choose, so two devices never race for one.
  const adbForward = "hostfwd=tcp:127.0.0.1:0-:5555";
  return [
    ...["-machine", MACHINE_TYPE, "-nodefaults", "-no-user-config", ...processor(host)],
    ...["-m", `${machine.memoryMib}M`, "-smp", String(machine.cores)],
    ...[
      "-kernel",
      qemuFiles.kernel,
      "-initrd",
      qemuFiles.initrd,
      "-append",
      kernelCommandLine(machine),
    ],
    ...["-blockdev", `driver=file,node-name=system,read-only=on,filename=${qemuFiles.iso}`],
    ...["-device", "virtio-blk-pci,drive=system"],
    ...["-blockdev", dataDisk(layers), "-device", "virtio-blk-pci,drive=data"],
    ...["-netdev", `user,id=net,restrict=${machine.offline ? "on" : "off"},${adbForward}`],
    ...["-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"],
    // Its id is new at each launch, which makes a restored kernel of 5.18 or later reseed.
    ...["-device", "vmgenid"],
    ...["-device", "VGA,vgamem_mb=64", "-device", "qemu-xhci", "-device", "usb-tablet"],
    ...["-display", "none", "-serial", `file:${SERIAL_LOG}`, "-qmp", "stdio"],
    ...(vncSocket ? ["-vnc", `unix:${vncSocket.replaceAll(",", ",,")}`] : []),
    ...machine.flags,
  ];
}
