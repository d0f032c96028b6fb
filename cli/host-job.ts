import { divertOutput } from "../common/divert-output.ts";
import { Stopper } from "../driver/run/stopper.ts";
import { handleUncaughtErrors } from "../driver/run/uncaught-errors.ts";

/**
 * Readies this process, for good, to run a job's function. What the job prints goes to `show`, and what would end the
 * process fails the run that is given the stopper.
 */
export function hostJob(show: (text: string) => void): Stopper {
  const stopper = new Stopper();
  divertOutput(show);
  handleUncaughtErrors((error) => stopper.fail(error));
  return stopper;
}
