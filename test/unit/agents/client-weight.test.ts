import { it } from "vitest";
import { packagePath } from "../../../schemas/package-root.ts";
import { expectLightClient } from "../../support/client-weight.ts";

it("importing the client loads no other package, and little of this one", () =>
  expectLightClient(packagePath(), packagePath("dist")));
