import { expect, test } from "vitest";
import { checkInputs } from "../../stand-in/pulumi/command-inputs.ts";
import { changes, unknown } from "../../stand-in/pulumi/properties.ts";

const refused = (type: string, inputs: Record<string, unknown>) =>
  checkInputs(`command:${type}`, inputs).map(([property]) => property);

test("the stand-in command provider refuses what it does not implement", () => {
  expect(refused("local:Command", { create: unknown, interpreter: ["bash"] })).toEqual([
    "interpreter",
  ]);
  expect(refused("remote:Command", { dir: "/" })).toEqual(["dir", "connection"]);
  expect(refused("remote:Command", { connection: { host: "a", proxy: {} } })).toEqual([
    "connection.proxy",
  ]);
  expect(() => refused("remote:CopyToRemote", {})).toThrow(/does not implement/);
});

test("its diff names each changed position", () => {
  const before = { triggers: ["a", "b"], environment: { "x.y": "1" }, dir: "/" };
  const after = { triggers: ["a", "c", "d"], environment: { "x.y": unknown } };
  expect(changes(before, after)).toEqual([
    ["triggers[1]", "UPDATE"],
    ["triggers[2]", "ADD"],
    ['environment["x.y"]', "UPDATE"],
    ["dir", "DELETE"],
  ]);
});
