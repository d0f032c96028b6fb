import { checkCallback } from "../common/arguments.ts";
import type { Context } from "./context.ts";

/** A job: a function of the context and of the run's arguments, whose return value is the run's result. */
export type Job<Args = unknown, Result = unknown> = (sc: Context, args: Args) => Result | Promise<Result>;

/** Types a job. Make what it returns the default export of the job's file. */
export function defineJob<Args = unknown, Result = unknown>(job: Job<Args, Result>): Job<Args, Result> {
  checkCallback(job, "defineJob");
  return job;
}
