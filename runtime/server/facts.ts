/** How a device runs. Like the protocol, this imports nothing of Node. */
export interface Facts {
  acceleration?: "kvm" | "tcg";
  /** How its engine's guest came up. Missing until it has. */
  start?: "warm" | "cold";
  coldReason?: string;
  /** What could not be put right in a restored guest. */
  caveats: string[];
  checkpoints: string[];
}
