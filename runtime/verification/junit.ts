import XMLBuilder from "fast-xml-builder";
import type { Verification } from "../../schemas/generated/manifest.ts";

export function junitReport({ image, seconds, checks }: Verification): string {
  const count = (wanted: string): number => checks.filter(({ status }) => status === wanted).length;
  const testcase = checks.map(({ name, status, detail, seconds: time }) => {
    // XML cannot hold control characters, not even escaped.
    const text = detail.replace(/[^\P{Cc}\n\t]/gu, "");
    const outcomes = {
      passed: { "system-out": text },
      failed: { failure: { $message: text, "#text": text } },
      skipped: { skipped: { $message: text } },
    };
    return { $name: name, $classname: image, $time: time, ...outcomes[status] };
  });
  const testsuite = {
    $name: image,
    $tests: checks.length,
    $failures: count("failed"),
    $errors: 0,
    $skipped: count("skipped"),
    $time: seconds,
    testcase,
  };
  const builder = new XMLBuilder({
    format: true,
    ignoreAttributes: false,
    attributeNamePrefix: "$",
    suppressEmptyNode: true,
    suppressBooleanAttributes: false,
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n${builder.build({ testsuites: { testsuite } })}`;
}
