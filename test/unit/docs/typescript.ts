// Type-checks the TypeScript in the docs against the sources of the package's entry points.
import ts from "typescript";
import own from "../../../package.json" with { type: "json" };
import { imageClientSource } from "../../../runtime/client/image-source.ts";
import { packagePath } from "../../../schemas/package-root.ts";

/** What a short example may take for granted. */
const given = `
declare const device: import("droidkiln/client").Device;
declare const image: import("droidkiln").DeviceImage;
declare const DeviceFleet: typeof import("droidkiln").DeviceFleet;
declare const acceptLicenses: string[];
`;

const shop = imageClientSource({
  id: "shop-0",
  machine: { screen: { width: 720, height: 1280, density: 320 } },
  apps: [{ package: "com.shop" }],
});

const paths = Object.entries(own.exports)
  .filter(([, { types }]) => types)
  .map(([name, { types }]) => [
    name.replace(".", own.name),
    [packagePath(types.replace(/^\.\/dist\/types\/(.*)\.d\.ts$/, "$1.ts"))],
  ]);

const options = {
  ...{ strict: true, noEmit: true, allowImportingTsExtensions: true, resolveJsonModule: true },
  ...{ module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ESNext, types: ["node"] },
  paths: Object.fromEntries(paths),
};

export function typeErrors(blocks) {
  const fileOf = (index) => packagePath(`docs/example-${index}.ts`);
  const files = new Map([
    [packagePath("docs/given.d.ts"), given],
    [packagePath("docs/shop.ts"), shop],
    ...blocks.map(({ value }, index) => [fileOf(index), value]),
  ]);
  const host = {
    ...ts.createCompilerHost(options),
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    fileExists: (file) => files.has(file) || ts.sys.fileExists(file),
    getSourceFile: (file, settings) =>
      ts.createSourceFile(file, files.get(file) ?? ts.sys.readFile(file) ?? "", settings),
  };
  const program = ts.createProgram([...files.keys()], options, host);
  const places = ["given", "shop.ts", ...blocks.map(({ place }) => place)];
  return [...files.keys()].flatMap((file, index) => {
    const source = program.getSourceFile(file);
    return [
      ...program.getSyntacticDiagnostics(source),
      ...program.getSemanticDiagnostics(source),
    ].map(
      ({ messageText }) => `${places[index]}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  });
}
