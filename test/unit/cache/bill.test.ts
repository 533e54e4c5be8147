import { readFileSync } from "node:fs";
import { JsonStrictValidator } from "@cyclonedx/cyclonedx-library/Validation";
import { expect, test } from "vitest";
import { billOfMaterials } from "../../../runtime/provision/bill-of-materials.ts";

test("a bill of materials is valid CycloneDX, and names all that went in", async () => {
  const sdk = JSON.parse(readFileSync("images/android-15.lock.json", "utf8")).sdk.resolved;
  const bill = JSON.stringify(
    billOfMaterials({
      ...{ id: "a-1", name: "a", target: "docker", createdAt: new Date().toISOString(), sdk },
      android: { release: "15", fingerprint: "google/sdk" },
      apps: [{ package: "com.shop", versionCode: 7 }],
      sources: { ["a".repeat(64)]: "shop.apk" },
      base: { image: "debian:13-slim", packages: { "libstdc++6": "1:14.2+b1" } },
    }),
  );
  expect(await new JsonStrictValidator("1.6").validate(bill)).toBeNull();
  const names = [...sdk.packages.map(({ sha1 }) => sha1), "com.shop", "shop.apk"];
  for (const name of [...names, "pkg:deb/debian/libstdc%2B%2B6@1%3A14.2%2Bb1"])
    expect(bill).toContain(name);
});
