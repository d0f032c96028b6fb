import type { TargetOptions } from "../../client/targets/target.ts";

const FLAGS = ["stack", "profile", "region"] as const;

/** The command that does something to a run, with the options that lead to it. */
export function commandFor(
  verb: string,
  runId: string,
  options: TargetOptions & { profile?: string; region?: string },
): string {
  const flags = FLAGS.flatMap((name) => (options[name] === undefined ? [] : `--${name} ${options[name]}`));
  return ["mayfly", verb, runId, ...(options.on === "aws" ? ["--on aws"] : []), ...flags].join(" ");
}
