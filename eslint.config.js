import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const source = ["schemas", "stacks", "runtime", "scripts"].map((folder) => `${folder}/**/*.ts`);

/** Imports run one way: scripts → stacks → schemas, and scripts → runtime → schemas. */
const mayNotImport = (folder, group) => ({
  files: [`${folder}/**`],
  rules: {
    "no-restricted-imports": [
      "error",
      {
        patterns: [{ group, message: `${folder}/ may not import this: see docs/architecture.md.` }],
      },
    ],
  },
});

export default defineConfig(
  { ignores: ["dist/"] },
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { "no-undef": "off", eqeqeq: "error" } },
  {
    files: source,
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": "off",
    },
  },
  {
    files: ["stacks/{providers/gcp,providers/aws,kubernetes}/**/*.ts"],
    languageOptions: { parserOptions: { projectService: false, project: "tsconfig.clouds.json" } },
  },
  mayNotImport("schemas", [
    "**/stacks/**",
    "**/runtime/**",
    "**/scripts/**",
    "**/test/**",
    "@pulumi/*",
  ]),
  mayNotImport("runtime", ["**/stacks/**", "**/scripts/**", "**/test/**", "@pulumi/*"]),
  mayNotImport("stacks", ["**/runtime/**", "**/scripts/**", "**/test/**"]),
);
