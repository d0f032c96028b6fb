import { createHash } from "node:crypto";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { Stage, Token } from "aws-cdk-lib";
import { Code } from "aws-cdk-lib/aws-lambda";
import type { Construct } from "constructs";
import { bundleJobSync } from "../closure/bundle/bundle-job.ts";
import { VCPU_MEMORY_MB } from "../common/aws-limits.ts";
import { JOBS_FOLDER } from "../common/deployment.ts";
import { UsageError } from "../common/errors.ts";
import { allocatorSettings, v8Flags } from "../common/memory-plan.ts";

const JOB_NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;

/** The handlers come built with the package, so that deploying needs no Docker. */
const HANDLERS = join(createRequire(import.meta.url).resolve("mayfly/package.json"), "../dist/lambda");

/** It comes zipped, since its start script must stay executable, also when it is deployed from Windows. */
export function taskCode(): Code {
  return Code.fromAsset(join(HANDLERS, "task.zip"));
}

/** The variables that tune the task function as a local worker is tuned. That needs its memory to be known by now. */
export function taskTuning(memoryMb: number): Record<string, string> {
  if (Token.isUnresolved(memoryMb)) return {};
  return {
    ...allocatorSettings(memoryMb),
    AWS_LAMBDA_EXEC_WRAPPER: "/var/task/start-node.sh",
    MAYFLY_V8_FLAGS: v8Flags(memoryMb, memoryMb / VCPU_MEMORY_MB).join(" "),
  };
}

/** The driver's handler, with a bundle of each job beside it. */
export function driverCode(scope: Construct, jobs: Readonly<Record<string, string>>): Code {
  const bundles = Object.entries(jobs).map(([name, file]) => {
    if (JOB_NAME.test(name)) return { name, ...bundleJobSync(resolve(file)) };
    throw new UsageError(
      `${JSON.stringify(name)} cannot name a job. Use up to 64 letters, digits, "_", "." and "-", ` +
        "starting with a letter or digit.",
    );
  });
  // The CDK remembers an asset by its path, so different jobs need different folders.
  const contents = createHash("sha256").update(bundles.map(({ name, hash }) => `${name}:${hash}`).join());
  const folder = resolve(Stage.of(scope)!.outdir, `mayfly-driver-${contents.digest("hex")}`);
  rmSync(folder, { recursive: true, force: true });
  cpSync(join(HANDLERS, "driver"), folder, { recursive: true });
  mkdirSync(join(folder, JOBS_FOLDER));
  // "wx" refuses two names that differ only by case, where the file system would take them for one.
  for (const { name, bytes } of bundles) writeFileSync(join(folder, JOBS_FOLDER, name), bytes, { flag: "wx" });
  return Code.fromAsset(folder);
}
