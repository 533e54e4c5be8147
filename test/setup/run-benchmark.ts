// `npm run bench -- ROW`: the guest is the stand-in, unless --spec names another.
import { existsSync } from "node:fs";
import { checkoutPath, scriptCommand } from "../../scripts/setup/checkout.ts";
import { main, runInForeground, say } from "../../scripts/setup/terminal.ts";
import { prepareStandIn, runWithStandIn } from "../stand-in/environment.ts";

const WITHOUT_GUEST = ["tokens", "frames", "install"];
const corpus = checkoutPath("../shared/corpus/device/ui");

await main(async (args) => {
  // Of two options of one name, the later counts.
  const dumps = existsSync(corpus) ? ["--dumps", corpus] : [];
  const command = [...scriptCommand("scripts/benchmark.ts"), ...dumps, ...args];
  const cwd = process.env.INIT_CWD ?? process.cwd();
  if (args.length === 0 || args.some((arg) => WITHOUT_GUEST.includes(arg) || /^--spec\b/.test(arg)))
    return runInForeground(command, { cwd });
  const standIn = await prepareStandIn();
  say("The guest is the stand-in, not Android.");
  return runWithStandIn(standIn, [...command, "--spec", standIn.spec], cwd);
});
