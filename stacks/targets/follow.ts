// An entry of its own, run by a local command. It follows a stage that runs detached on a VM. The
// provider's SSH neither reconnects nor heeds Ctrl-C, so it only starts and releases stages.
import { json } from "node:stream/consumers";
import { codeOf, formatReport, reportOf } from "../../schemas/errors.ts";
import type { FollowRequest } from "./build-host.ts";
import { rootShell } from "./root-shell.ts";

const STAGE_TIMEOUT_MS = 24 * 3600_000;

const { connection, words, request } = (await json(process.stdin)) as FollowRequest;
const printed = { error: false };
const { exec } = rootShell(connection, {
  answered: true,
  onLost: () => console.log("the connection was lost; the stage runs on; reconnecting"),
});
try {
  await exec(words, {
    stdin: JSON.stringify(request),
    timeoutMs: STAGE_TIMEOUT_MS,
    onLine(line) {
      printed.error ||= line.startsWith("error: ");
      console.log(line);
    },
  });
} catch (error) {
  if (!printed.error || codeOf(error) === "SSH_FAILED") console.log(formatReport(reportOf(error)));
  process.exitCode = 2;
}
