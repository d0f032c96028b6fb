import { AccessDeniedError } from "../../common/errors.ts";
import { ConditionFailedError, MissingObjectError } from "./object-store.ts";

function unless<T>(expected: new () => Error, request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => (error instanceof expected ? undefined : Promise.reject(error)));
}

/** Gives `undefined` for an object that does not exist. */
export const unlessMissing = <T>(reading: Promise<T>): Promise<T | undefined> => unless(MissingObjectError, reading);

/** Gives `undefined` for a conditional request that found otherwise. */
export const unlessConflict = <T>(request: Promise<T>): Promise<T | undefined> => unless(ConditionFailedError, request);

/** Gives `undefined` for a place that is closed to the job, as one above the folder that it was given may be. */
export const unlessDenied = <T>(request: Promise<T>): Promise<T | undefined> => unless(AccessDeniedError, request);
