import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import { withTarget } from "../../client/targets/open-target.ts";
import type { Target, TargetOptions } from "../../client/targets/target.ts";
import { messageOf, UsageError } from "../../common/errors.ts";
import { RunPaths } from "../../driver/run/paths.ts";
import { readReport } from "../../driver/run/runs.ts";
import { print } from "../terminal/streams.ts";

const endingOf = (file: string): string => extname(file).toLowerCase();

/** Called before a run, so that a wrong path is not found only at its end. */
export function prepareReportFile(file: string): void {
  if (![".html", ".json"].includes(endingOf(file)))
    throw new UsageError(`A report's name must end in .html or .json, which "${file}" does not.`);
  try {
    mkdirSync(dirname(file), { recursive: true });
  } catch (error) {
    throw new UsageError(`The report cannot be written to ${file}: ${messageOf(error)}`);
  }
}

export async function writeReport({ store }: Target, paths: RunPaths, file: string): Promise<void> {
  const data = await readReport(store, paths);
  const isPage = endingOf(file) === ".html";
  writeFileSync(file, isPage ? (await import("../html/page.ts")).reportPage(data) : `${JSON.stringify(data)}\n`);
}

export function report(runId: string, file: string | undefined, options: TargetOptions): Promise<void> {
  return withTarget(options, async (target) => {
    const paths = new RunPaths(target.root, runId);
    file ??= `${runId}.html`;
    prepareReportFile(file);
    await writeReport(target, paths, file);
    await print(`${file}\n`);
  });
}
