import { readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, resolve } from "node:path";
import type { BuildFailure, BuildOptions, BuildResult, Message } from "esbuild";
import { UsageError } from "../../common/errors.ts";
import { type Blob, blobOf } from "../blob.ts";
import { encodeBundle } from "../bundle-format.ts";
import { packageOf } from "./packages.ts";
import { splitOutput } from "./split-output.ts";

// To import a CommonJS package, Node first scans all its text.
const { build, buildSync }: typeof import("esbuild") = createRequire(import.meta.url)("esbuild");

/** Packages that find a native addon at run time, where esbuild cannot see it. */
const ADDON_LOADERS = /^(bindings|node-gyp-build(-optional-packages)?|(@mapbox\/)?node-pre-gyp)$/;

/** Bundles a job file with all that it imports, other than Node and Mayfly. Equal sources give equal bytes. */
export async function bundleJob(file: string): Promise<Blob> {
  const options = optionsFor(file);
  return finish(await build(options).catch(explain), options);
}

/** `bundleJob`, for the CDK, whose constructs cannot wait. */
export function bundleJobSync(file: string): Blob {
  const options = optionsFor(file);
  try {
    return finish(buildSync(options), options);
  } catch (error) {
    return explain(error);
  }
}

function optionsFor(file: string) {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`There is no job file at ${resolve(file)}. Give the path of a TypeScript or JavaScript file.`);
  const path = realpathSync(file);
  return {
    // Paths in the output, and so in messages, are then relative to the job's folder.
    absWorkingDir: dirname(path),
    entryPoints: [`./${basename(path)}`],
    outfile: "mayfly-job.js",
    bundle: true,
    write: false,
    metafile: true,
    platform: "node",
    format: "esm",
    target: "node20.19",
    supported: { "dynamic-import": false },
    external: ["mayfly"],
    define: { __dirname: "import.meta.dirname", __filename: "import.meta.filename" },
    sourcemap: "external",
    sourcesContent: false,
    legalComments: "none",
    logLevel: "silent",
  } satisfies BuildOptions;
}

type BundleOptions = ReturnType<typeof optionsFor>;

function finish({ outputFiles, metafile }: BuildResult<BundleOptions>, options: BundleOptions): Blob {
  for (const [path, { imports }] of Object.entries(metafile.inputs))
    if (imports.some((used) => ADDON_LOADERS.test(packageOf(used.path) ?? ""))) throw nativeAddon(path);
  const textOf = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))!.text;
  const sourceMap = textOf(".js.map");
  const parts = splitOutput(textOf(".js"), sourceMap, metafile, options.absWorkingDir);
  const sources = Object.keys(metafile.inputs)
    .filter((path) => !packageOf(path) && /\.[cm]?[jt]sx?$/.test(path))
    .map((path) => [path, readFileSync(resolve(options.absWorkingDir, path), "utf8")]);
  return blobOf(encodeBundle({ ...parts, sourceMap, sources: Object.fromEntries(sources) }));
}

function nativeAddon(importer: string): UsageError {
  return new UsageError(
    `${packageOf(importer) ?? importer} needs a native addon, which cannot be bundled for tasks. Use a JavaScript or WebAssembly package instead, or run a program with pipe.`,
  );
}

function explain(error: unknown): never {
  const messages = (error as Partial<BuildFailure>).errors;
  if (!messages?.length) throw error;
  const addon = messages.find(({ text }) => /\.node"/.test(text));
  throw addon ? nativeAddon(addon.location?.file ?? "The job") : new UsageError(describe(messages[0]));
}

function describe({ text, location }: Message): string {
  const place = location ? `${location.file}:${location.line}:${location.column + 1}: ` : "";
  const fix = text.startsWith("Could not resolve")
    ? "Correct the path, or install the package where the job can find it."
    : "Correct that, and run the job again.";
  return `The job does not compile. ${place}${text}. ${fix}`;
}
