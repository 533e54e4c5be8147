// `npm run stand-in -- COMMAND ARGS...`: runs a command with the mirror up and Pulumi on PATH.
import { DroidkilnError } from "../../schemas/errors.ts";
import { main } from "../../scripts/setup/terminal.ts";
import { prepareStandIn, runWithStandIn } from "./environment.ts";

await main(async (command) => {
  if (command.length === 0) {
    const hint = "Name one, as in `npm run stand-in -- pulumi up` or `npm run stand-in -- bash`.";
    throw new DroidkilnError("USAGE", "There is no command to run.", hint);
  }
  // npm starts a script in the package's folder, and notes the caller's in INIT_CWD.
  return runWithStandIn(await prepareStandIn(), command, process.env.INIT_CWD ?? process.cwd());
});
