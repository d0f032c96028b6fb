import { UsageError } from "../../common/errors.ts";
import { ignore } from "../promises.ts";

/** `await` skips the `then` of a plain promise, but calls that of a subclass. */
class WatchedPromise<T> extends Promise<T> {
  isAwaited = false;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  // oxlint-disable-next-line unicorn/no-thenable -- it is a promise
  override then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.isAwaited = true;
    return super.then(onValue, onError);
  }
}

interface Call {
  readonly promise: WatchedPromise<unknown>;
  readonly label: string;
  settling?: Promise<void>;
}

/** Notices actions that a job forgot to await, whose errors, or whole work, would otherwise be lost. */
export class AwaitedCalls {
  private readonly open = new Set<Call>();
  private hasFailure = false;

  watch<T>(work: Promise<T>, label: string): Promise<T> {
    const promise = new WatchedPromise<T>((resolve) => resolve(work));
    const call: Call = { promise, label };
    call.settling = (
      Promise.prototype.then.call(promise, ignore, () => (this.hasFailure = true)) as Promise<void>
    ).then(() => {
      call.settling = undefined;
      if (promise.isAwaited) this.open.delete(call);
    });
    this.open.add(call);
    return promise;
  }

  /** Resolves once the actions that are running now have ended. */
  running(): Promise<unknown> {
    return Promise.all(Array.from(this.open, ({ settling }) => settling));
  }

  /** Resolves once no action is running, those that start in the meantime included. */
  async settled(): Promise<void> {
    for (const call of this.open) await call.settling;
  }

  /** Call it when the job's function has returned. */
  async assertAllAwaited(): Promise<void> {
    // A `Promise.all` that rejects leaves its other actions running, through no fault of the job's.
    if (this.hasFailure) await this.settled();
    await new Promise(setImmediate);
    for (const { promise, label, settling } of this.open)
      if (settling || !promise.isAwaited)
        throw new UsageError(`The job ended without waiting for ${label}. Put "await" before it.`);
  }
}
