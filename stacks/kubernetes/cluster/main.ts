// An entry of its own. As a command it has the provider's environment, and ends with Ctrl-C.
import { json } from "node:stream/consumers";
import { formatReport, reportOf } from "../../../schemas/errors.ts";
import { checkCapacity } from "./check.ts";
import { withKubectl } from "./kubectl.ts";
import type { CheckRequest, FollowRequest } from "./requests.ts";
import { followRollout } from "./rollout.ts";

const request = (await json(process.stdin)) as CheckRequest | FollowRequest;
try {
  // A provider that only writes YAML has no cluster.
  if (!request.access.renderYamlToDirectory)
    await withKubectl(request, (kubectl) =>
      "template" in request
        ? checkCapacity(kubectl, request)
        : followRollout(kubectl, request, console.log),
    );
} catch (error) {
  console.log(formatReport(reportOf(error)));
  process.exitCode = 2;
}
