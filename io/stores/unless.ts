import { ConditionFailedError, MissingObjectError } from "./object-store.ts";

/** Gives `undefined` for an object that does not exist. */
export function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => (error instanceof MissingObjectError ? undefined : Promise.reject(error)));
}

/** Gives `undefined` for a conditional request that found otherwise. */
export function unlessConflict<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => (error instanceof ConditionFailedError ? undefined : Promise.reject(error)));
}
