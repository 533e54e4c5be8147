// The real driver, with work that only writes to the journal. The file `fault` makes a step fail or hang.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as command from "@pulumi/command";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { runDriver } from "../../../scripts/build/vm/driver.ts";

await runDriver((job) => {
  const dir = job.config["files:folder"].value;
  const fault = existsSync(join(dir, "fault")) ? readFileSync(join(dir, "fault"), "utf8") : "";
  writeFileSync(join(dir, "driver.pid"), String(process.pid));
  return {
    waitFor: async () => {},
    declareStages(_ssh, through) {
      const faults = {
        "stage fails":
          "printf 'error: The app is broken.\\nhint: Mend it. [APP_BROKEN]\\n'; exit 2",
        // As a remote command does, it goes on when Pulumi cancels it.
        "stage hangs":
          "touch hanging; timeout 300 sh -c 'while test -e fault; do sleep 0.2; done'; true",
      };
      const create = `echo "stages ${through}" >> journal; ${faults[fault] ?? ""}`;
      new command.local.Command("image-stages", { create, dir });
    },
    prepareCapture: async (_ssh, kind) => appendFileSync(join(dir, "journal"), `scrub ${kind}\n`),
    async verify() {
      appendFileSync(join(dir, "journal"), "verify\n");
      if (fault === "verification fails")
        throw new DroidkilnError("VERIFICATION_FAILED", "The screen is black.", "Look at it.");
      return { name: job.image.family, android: { release: "15" } };
    },
  };
});
