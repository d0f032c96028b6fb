import type { ClassTable } from "../../codec/classes.ts";
import { decodeValue, encodeValue } from "../../codec/codec.ts";
import { messageOf, UsageError } from "../../common/errors.ts";
import type { ObjectStore } from "../../io/stores/object-store.ts";
import type { RunPaths } from "./paths.ts";
import { applyToJson } from "./result-json.ts";

/** The job's classes do not exist outside it, so their instances come out as plain objects. */
const AS_PLAIN_OBJECTS: ClassTable = { nameOf: () => undefined, prototypeOf: () => Object.prototype };

export function encodeResult(result: unknown, classes: ClassTable): Uint8Array {
  try {
    return encodeValue(applyToJson(result), classes);
  } catch (error) {
    throw new UsageError(`A job must return data, such as what an action gives. ${messageOf(error)}`);
  }
}

export async function readResult(store: ObjectStore, paths: RunPaths): Promise<unknown> {
  return decodeValue(await store.get(paths.result), AS_PLAIN_OBJECTS);
}
