/** The base of every error that Mayfly raises itself. */
export class MayflyError extends Error {
  override name = "MayflyError";
}

/** The job uses Mayfly wrongly: a bad argument, a record that is no pair, a value that cannot be a key. */
export class UsageError extends MayflyError {
  override name = "UsageError";
}

/** A function needs something that cannot be copied to a task, or changed its copy there. */
export class ClosureError extends MayflyError {
  override name = "ClosureError";
}

/** An input is missing, malformed or too large, or was replaced during the run. */
export class InputError extends MayflyError {
  override name = "InputError";
}

/** A save was refused, or a record does not fit its format. */
export class OutputError extends MayflyError {
  override name = "OutputError";
}

/** The caller may not read or write a bucket or path. The message names the grant to add. */
export class AccessDeniedError extends MayflyError {
  override name = "AccessDeniedError";
}

/** A task failed for good. The message names its stage, its partition and the line in the job. */
export class TaskFailedError extends MayflyError {
  override name = "TaskFailedError";
}

/** The run cannot start or go on: it was cancelled, met its cost ceiling, or took another path on replay. */
export class RunError extends MayflyError {
  override name = "RunError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
