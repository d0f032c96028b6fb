import type { ClassTable } from "../codec/classes.ts";
import type { Blob } from "./blob.ts";

/** A value, usually a function, copied with all that it captures. */
export interface Closure {
  /** Equal for equal copies, in any process. */
  readonly fingerprint: string;
  readonly blob: Blob;
  /** Blobs that `blob` leads to by hash, such as the values of broadcasts. */
  readonly attachments: readonly Blob[];
  /** What every task downstream must install, because records carry it there: classes and what their methods read. */
  readonly ambient: readonly Blob[];
}

/** A job's bundle, loaded in a driver. */
export interface DriverCode {
  /** The job file's default export. */
  readonly main: unknown;
  readonly classes: ClassTable;
  /** Copies `value` as it is now, or throws a `ClosureError`. `operator` is for that error's message. */
  capture(value: unknown, operator: string): Closure;
  /** The `ambient` blobs for data that holds instances of these classes. */
  ambientOf(classNames: Iterable<string>): Blob[];
  /** Rewrites a stack trace, from the driver or a task, to the user's own files and lines. */
  mapStack(stack: string): string;
  /** The innermost `file:line` of the user's own code in a stack trace that is not yet mapped. */
  locate(stack: string): string | undefined;
}

/** A job's bundle, as one task of a worker has it. */
export interface TaskCode {
  readonly classes: ClassTable;
  /**
   * Makes a fresh copy of a captured value. Copies share compiled code, and so V8's feedback, only if their source
   * and their `site` are equal.
   */
  restore(hash: string, site: string): Restored;
  /** Whether the object is among the copies that the task was given, or in one of its broadcasts. */
  hasCaptured(object: object): boolean;
  /** Throws a `ClosureError` if the task changed the user's copied data. */
  assertUnchanged(): void;
  /** Puts packages and the process back as they were before the task. */
  close(): void;
}

export interface Restored {
  readonly value: unknown;
  /** Equal for copies of the same source, whatever data they hold. */
  readonly codeKey: string;
  /** What this copy has added to each accumulator, by the accumulator's id. */
  updates(): Map<number, unknown>;
}
