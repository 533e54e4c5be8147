/** What every machine folder holds, whatever its engine. */
export const machineFiles = {
  definition: "machine.json",
  /** PKCS #8 PEM, as adb writes it. */
  adbKey: "adbkey",
  adbPublicKey: "adbkey.pub",
  /** CA certificates for the guest, if the spec has any. */
  certificates: "certificates",
  /** Saved memory that matches the disks, and its record. No file in it is ever changed. */
  warm: "warm",
  /** The adb key that the saved memory knows, if that is no longer the machine's. */
  savedKey: "warm/adbkey",
  /** Of the latest boot. It exists before the engine is launched. */
  logs: "logs",
};
