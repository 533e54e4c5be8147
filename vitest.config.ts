import { defineConfig } from "vitest/config";

const onRealAndroid = process.env.DROIDKILN_TEST_ANDROID === "1";
const standInOnly = ["test/e2e/stand-in-*", "test/e2e/emulator-engine.test.ts"];
const longOnRealAndroid = ["test/long/{docker-device,ssh}.test.ts"];
// Real Android can take half an hour for one boot, and a test may need three.
const e2eTimeout = onRealAndroid ? 4 * 3600_000 : 600_000;

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/unit/**/*.test.ts"],
          setupFiles: "test/support/seed.ts",
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts", ...(onRealAndroid ? longOnRealAndroid : [])],
          exclude: onRealAndroid ? standInOnly : [],
          setupFiles: "test/support/seed.ts",
          testTimeout: e2eTimeout,
          hookTimeout: e2eTimeout,
        },
      },
      {
        test: {
          name: "long",
          include: ["test/long/**/*.test.ts"],
          setupFiles: "test/support/seed.ts",
          testTimeout: 3600_000,
          hookTimeout: 3600_000,
        },
      },
    ],
    // Most of the time goes to guests, one core each.
    maxWorkers: 2,
  },
});
