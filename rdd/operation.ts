import { type Blob, blobOf } from "../closure/blob.ts";
import type { DriverCode } from "../closure/job-code.ts";
import type { ClassTable } from "../codec/classes.ts";
import { encodeValue } from "../codec/codec.ts";
import type { Label } from "../plan/label.ts";
import type { Operation } from "../plan/node.ts";
import type { Operator } from "../plan/operator.ts";

/** Encodes values as they are now, and gives the classes that a task needs to decode them. */
export function encodeForTasks(code: DriverCode, values: readonly unknown[]): { blobs: Blob[]; classes: Blob[] } {
  const names = new Set<string>();
  const table: ClassTable = {
    nameOf(prototype) {
      const name = code.classes.nameOf(prototype);
      if (name !== undefined) names.add(name);
      return name;
    },
    prototypeOf: (name) => code.classes.prototypeOf(name),
  };
  const blobs = values.map((value) => blobOf(encodeValue(value, table)));
  return { blobs, classes: code.ambientOf(names) };
}

/** Copies the operator's parameters and the user's functions now, with all that those capture. */
export function operationOf(
  code: DriverCode,
  label: Label,
  operator: Operator,
  callbacks: readonly unknown[] = [],
): Operation {
  const { blobs, classes } = encodeForTasks(code, [operator]);
  const functions = callbacks.map((callback) => code.capture(callback, label.operator));
  return Object.freeze({
    label,
    operator: Object.freeze(operator),
    parameters: blobs[0],
    functions: Object.freeze(functions),
    classes: [...classes, ...functions.flatMap(({ ambient }) => ambient)],
  });
}
