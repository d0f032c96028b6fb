import { CorruptFrameError } from "../../codec/frames.ts";
import { messageOf } from "../../common/errors.ts";
import { MissingObjectError } from "../../io/stores/object-store.ts";

/** An object that an earlier task wrote is gone or damaged, so the driver must have it computed again. */
export class LostInputError extends Error {
  readonly uri: string;

  constructor(uri: string, cause: unknown) {
    super(`${uri} cannot be read: ${messageOf(cause)}`);
    this.uri = uri;
  }
}

/** A request that merely failed says nothing about its object, and is only to be tried again. */
export const asLoss = (uri: string, error: unknown): unknown =>
  error instanceof MissingObjectError || error instanceof CorruptFrameError ? new LostInputError(uri, error) : error;
