/** Why a value cannot go to a task, and what to do instead. */
export class Refusal extends Error {
  readonly fix: string;

  constructor(description: string, fix: string) {
    super(description);
    this.fix = fix;
  }
}

export const USE_PER_WORKER =
  "Make it inside the function, or once for each worker: const thing = perWorker(() => ...), then call thing().";

export const USE_PLAIN_DATA = "Turn it into plain data, such as text.";

const reasons = new Map<object, readonly [description: string, fix: string]>();

/** Makes it an error for a task's function to capture anything that inherits from `prototype`. */
export function driverOnly(prototype: object, description: string, fix: string): void {
  reasons.set(prototype, [description, fix]);
}

export function refuseIfDriverOnly(prototype: object): void {
  const reason = reasons.get(prototype);
  if (reason) throw new Refusal(...reason);
}

driverOnly(Promise.prototype, "a promise", "Await it first, or make it in perWorker(async () => ...).");
