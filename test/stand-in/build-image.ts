// Builds the image "stand-in", for `npm start`.
import { main } from "../../scripts/setup/terminal.ts";
import { prepareStandIn, runWithStandIn } from "./environment.ts";

await main(async (options) => {
  const standIn = await prepareStandIn();
  return runWithStandIn(standIn, ["droidkiln", "build", standIn.spec, ...options]);
});
