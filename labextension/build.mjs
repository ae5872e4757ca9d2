// Builds the two committed artefacts: the JupyterLab extension in bundle/, and the same card
// renderer for self-contained HTML files. `node build.mjs standalone` builds only the second.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { build } from "esbuild";

const common = { bundle: true, target: "es2022", logLevel: "warning" };
const standalone = { ...common, minify: true, outdir: "../kernel_ext/emberglass/views/assets" };
const licences = ["preact/LICENSE", "valibot/LICENSE.md"].map((file) =>
  readFileSync(`node_modules/${file}`, "utf8"),
);

await build({
  ...standalone,
  entryPoints: { card: "src/card/standalone.ts" },
  banner: {
    js: `/* Built from labextension/src/card. Includes Preact and Valibot:\n\n${licences.join("\n")}*/`,
  },
});
await build({ ...standalone, entryPoints: { card: "style/card/index.css" } });

if (process.argv[2] !== "standalone") {
  await build({
    ...common,
    entryPoints: ["src/index.ts"],
    outfile: "lib/index.js",
    format: "esm",
    packages: "external",
    loader: { ".svg": "text" },
  });
  execFileSync(
    process.execPath,
    [
      "node_modules/@jupyter/builder/lib/build-labextension.js",
      "--core-package-file",
      "node_modules/@jupyterlab/core-meta/core.package.json",
      ".",
    ],
    { stdio: "inherit" },
  );
}
