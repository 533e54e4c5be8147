import { fatal, log, major } from "./host.ts";

const words = (text: string) => text.trim().split(/\s+/);

/** Those of 35.6.3's cmdline-options.h that apply to a phone or a TV on Linux, and the launcher's. */
const FLAGS = words(`
  accel-check allow-host-audio camera-hq-edge dalvik-vm-checkjni delay-adb detect-image-hang
  fixed-scale force-snapshot-load grpc-ui grpc-use-jwt grpc-use-token guest-angle
  hotplug-multi-display legacy-fake-camera list-avds log-detailed log-nofilter lowram
  metrics-collection metrics-to-console netfast no-accel no-audio no-boot-anim no-cache
  no-direct-adb no-ethernet no-hidpi-scaling no-jni no-location-ui no-metrics no-mouse-reposition
  no-nested-warnings no-passive-gps no-qt no-sim no-skin no-snapshot no-snapshot-load
  no-snapshot-save no-snapshot-update-time no-snapstorage no-window noaudio nocache nojni noskin
  qcow2-for-userdata qt-hide-window ranchu read-only restart-when-stalled share-vid shell
  show-kernel skip-adb-auth snapshot-list use-host-vulkan use-keycode-forwarding use-system-libs
  verbose version virtio-console wait-for-debugger webcam-list wipe-data writable-system xts`);
const VALUED = words(`
  accel acpi-config adb-path android-serialno append-userspace-opt audio avd avd-arch bootchart
  cache cache-size camera-back camera-front change-country change-language change-locale charmap
  check-snapshot-loadable code-profile cores cpu-delay data datadir debug dns-server dpi-device
  dump-audio encryption-key engine feature gnss-file-path gnss-grpc-port gps gpu grpc
  grpc-allowlist grpc-tls-ca grpc-tls-cer grpc-tls-key http-proxy icc-profile id idle-grpc-timeout
  image initdata kernel logcat logcat-output memory metrics-to-file modem-simulator-port
  monitor-adb multidisplay net-socket net-tap net-tap-script-down net-tap-script-up netdelay
  netsim-args netspeed network-user-mode-options packet-streamer-endpoint partition-size perf-stat
  phone-number port ports prop quit-after-boot radio ramdisk record-session report-console
  save-path scale screen sdcard selinux shared-net-id shell-serial sim-access-rules-file skin
  skindir snapshot snapstorage stdouterr-file sysdir system systemui-renderer tcpdump timezone
  turncfg unix-pipe usb-passthrough vendor virtualscene-poster vsync-rate waterfall
  wifi-client-port wifi-mac-address wifi-server-port wifi-socket wifi-tap wifi-user-mode-options
  window-size`).concat(major >= 37 ? ["crash-report-mode"] : []);

function refuse(message: string): never {
  process.stderr.write(`${message}\nplease use -help for a list of valid options\n`);
  process.exit(1);
}

/** android_parse_options in cmdline-option.cpp. */
export class Options {
  private readonly values = new Map<string, string[]>();

  constructor(args: string[]) {
    // What follows -qemu is QEMU's.
    for (let word; (word = args.shift()) !== undefined && word !== "-qemu";) {
      const name = word.slice(1);
      if (word.startsWith("@")) this.add("avd", name);
      else if (!word.startsWith("-")) refuse(`invalid command-line parameter: ${word}.`);
      else if (FLAGS.includes(name) || name.startsWith("debug-")) this.add(name, "");
      else if (!VALUED.includes(name)) refuse(`unknown option: ${word}`);
      else
        this.add(
          name,
          args.shift() ?? fatal(`${word} must be followed by parameter (see -help${word})`),
        );
    }
    for (const property of this.all("prop").filter((text) => !text.startsWith("qemu."))) {
      log(
        "WARNING",
        `unexpected '-prop' value ('${property}'), only 'qemu.*' properties are supported`,
      );
    }
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  all(name: string): string[] {
    return this.values.get(name) ?? [];
  }

  get(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  private add(name: string, value: string): void {
    this.values.set(name, [...this.all(name), value]);
  }
}
