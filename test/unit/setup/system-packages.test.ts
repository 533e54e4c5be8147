import { readFile } from "node:fs/promises";
import { expect, test, vi } from "vitest";
import {
  installCommand,
  installPackages,
  missingPrograms,
  qemuTargetPrograms,
} from "../../../scripts/setup/system-packages.ts";
import { bareMachine } from "./machine.ts";

const asUser = (uid: number) => vi.spyOn(process, "getuid").mockReturnValue(uid);
const quiet = () => {};

test("programs and files that are absent are missing", async () => {
  const { path } = await bareMachine();
  const absent = { widget: "widgets", [path("absent")]: "data" };
  expect(missingPrograms({ ...absent, tar: "tar", [path("bin")]: "folder" })).toEqual(absent);
});

test.each([
  ["apt-get", "sudo apt-get update && sudo apt-get install -y --no-install-recommends qemu-utils"],
  ["dnf", "sudo dnf install -y qemu-img"],
  ["pacman", "sudo pacman -S --needed --noconfirm qemu-img"],
])("the command to install suits %s", async (manager, command) => {
  const { addScript } = await bareMachine();
  asUser(1000);
  const missing = { "qemu-img": qemuTargetPrograms["qemu-img"]! };
  expect(installCommand(missing)).toBeUndefined();
  await addScript(`bin/${manager}`);
  expect(installCommand(missing)).toBe(command);
  expect(installCommand({ widget: "debian-only" }) !== undefined).toBe(manager === "apt-get");
});

test("installing survives a failed update, and leaves no unwanted service on", async () => {
  const { path, addScript } = await bareMachine();
  asUser(0);
  const record = `echo "\${0##*/} $*" >> ${path("log")}`;
  await addScript("bin/systemctl", record);
  await addScript("bin/apt-get", `${record}; [ $1 = install ] && cp $0 ${path("bin/widget")}`);
  const needs = { tar: "tar", widget: { "apt-get": "widgets", unwantedUnits: ["widget.service"] } };
  await installPackages(needs, quiet);
  await installPackages(needs, quiet);
  expect((await readFile(path("log"), "utf8")).trimEnd().split("\n")).toEqual([
    "apt-get update",
    "apt-get install -y --no-install-recommends widgets",
    "systemctl disable --now widget.service",
  ]);
});

test("with no terminal sudo may not ask for a password, and the error gives the command", async () => {
  const { path, addScript } = await bareMachine();
  asUser(1000);
  await addScript("bin/apt-get");
  await addScript("bin/sudo", `echo "$*" >> ${path("log")}; exit 1`);
  await expect(installPackages({ widget: "widgets" }, quiet)).rejects.toMatchObject({
    code: "PROGRAM_MISSING",
    hint: expect.stringContaining("sudo apt-get install -y --no-install-recommends widgets"),
  });
  expect(await readFile(path("log"), "utf8")).toBe("--non-interactive true\n");
});
