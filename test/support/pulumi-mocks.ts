// Runs a Pulumi program against mocks, and returns what it declared. Nothing is contacted.
import * as pulumi from "@pulumi/pulumi";
import { waitForRPCs } from "@pulumi/pulumi/runtime/settings.js";

export type Declared = pulumi.runtime.MockResourceArgs;

export interface Mocks {
  /** What a provider adds to a resource's inputs. */
  outputs?: (resource: Declared) => object | undefined;
  /** By token. Any other function fails. */
  functions?: Record<string, (args: never) => object>;
  preview?: boolean;
}

export async function runWithMocks<T>(mocks: Mocks, program: () => T) {
  const resources: Declared[] = [];
  const calls: pulumi.runtime.MockCallArgs[] = [];
  await pulumi.runtime.setMocks(
    {
      newResource(resource) {
        resources.push(resource);
        const state = { ...resource.inputs, ...mocks.outputs?.(resource) };
        return { id: `id-${resource.name}`, state };
      },
      call(call) {
        calls.push(call);
        const answer = mocks.functions?.[call.token];
        if (!answer) throw new Error(`No mock for ${call.token}.`);
        return answer(call.inputs as never);
      },
    },
    "project",
    "stack",
    mocks.preview,
    "organization",
  );
  const result = pulumi.output(await program()) as unknown as { promise(): Promise<unknown> };
  const value = (await result.promise()) as pulumi.Unwrap<Awaited<T>>;
  await waitForRPCs();
  const inputsOf = (type: string) =>
    resources.filter((resource) => resource.type.endsWith(`:${type}`)).map(({ inputs }) => inputs);
  return { value, resources, calls, inputsOf };
}

/** The value of a secret input. Throws for one that would reach the state in the clear. */
export function reveal(input: Record<string, unknown>) {
  if (!pulumi.runtime.isRpcSecret(input)) throw new Error("This input is not a secret.");
  return pulumi.runtime.unwrapRpcSecret(input);
}

/** A parent for what a test declares. Its outputs would otherwise reach the next test's mocks. */
export class Component extends pulumi.ComponentResource {
  protected override registerOutputs() {}
}
