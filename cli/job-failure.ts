import type { ErrorData } from "../common/error-data.ts";

/** The call was right, but the run did not succeed, whatever kind of error ended it. */
export class JobFailure extends Error {
  readonly error: ErrorData;

  constructor(error: ErrorData) {
    super(error.message);
    this.error = error;
  }
}
