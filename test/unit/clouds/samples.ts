import * as pulumi from "@pulumi/pulumi";
import type { VmRequest } from "../../../stacks/providers/provider.ts";

export const needs = { cores: 4, memoryMib: 8192, diskGib: 32, kvm: true };

export const vmRequest = (changes: Partial<VmRequest> = {}): VmRequest => ({
  name: "shop-builder",
  needs,
  loginKey: "ssh-ed25519 LOGIN",
  hostKey: { publicKey: "ssh-ed25519 INJECTED", privateKey: pulumi.secret("PRIVATE HOST KEY") },
  labels: { droidkiln: "Shop.1" },
  ...changes,
});
