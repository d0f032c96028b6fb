import * as errors from "./errors.ts";
import { excerpt } from "./excerpt.ts";

export interface ErrorData {
  readonly name: string;
  readonly message: string;
  readonly stack: string;
}

const MAX_MESSAGE_LENGTH = 4000;

/** Anything thrown, as bounded plain data. */
export function errorData(error: unknown, maxLength = MAX_MESSAGE_LENGTH): ErrorData {
  if (!(error instanceof Error)) return { name: "Error", message: `The job threw ${excerpt(error)}`, stack: "" };
  const frames = String(error.stack)
    .split("\n")
    .filter((line) => /^\s+at /.test(line));
  const cause =
    error.cause instanceof Error && !error.message.includes(error.cause.message) ? ` (${error.cause.message})` : "";
  return {
    name: String(error.name),
    message: `${error.message}${cause}`.slice(0, maxLength),
    stack: frames.join("\n").slice(0, MAX_MESSAGE_LENGTH),
  };
}

/** An error of the same class, if that is one of Mayfly's or JavaScript's own. */
export function reviveError({ name, message, stack }: ErrorData): Error {
  const known: Record<string, unknown> = { ...errors, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
  const type = name.endsWith("Error") && Object.hasOwn(known, name) ? (known[name] as ErrorConstructor) : Error;
  return Object.assign(new type(message), { name, stack: `${name}: ${message}\n${stack}` });
}
