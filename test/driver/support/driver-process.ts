import { intercepted } from "../../../bench/simulate/intercepted.ts";
import { deferred, never } from "../../../driver/promises.ts";
import { drive } from "../../../driver/run/drive.ts";
import { ThrottledError } from "../../../io/stores/object-store.ts";
import { MAX_ATTEMPTS, retryDelay, S3_TIMING } from "../../../io/stores/s3-policies.ts";

const isTransient = (error) => error instanceof ThrottledError || error.code === "ECONNRESET";

/** One invocation of a `Cloud`'s driver function, which can be killed or held up at any moment. */
export class DriverProcess {
  /** Gives what `drive` gave, or `{ error }` if that threw, or `{ wasKilled }`. */
  ended;
  #cloud;
  #death = deferred();
  #isDead = false;
  #frozenUntil = 0;

  constructor(cloud, number, options) {
    const { clock, paths, fleet } = (this.#cloud = cloud);
    const { driverMs } = cloud.options;
    this.number = number;
    this.clock = this.#ownClock();
    const store = intercepted(cloud.store, (call, perform) => this.#callS3(call, perform));
    const backend = {
      name: "aws",
      root: cloud.root,
      store,
      clock: this.clock,
      launcher: fleet.launcherFor(this),
      meter: { architecture: "arm64", driverMemoryMb: 1769 },
      deadline: clock.now() + driverMs,
    };
    const spare = clock.after(driverMs, () => this.kill());
    const driven = drive(backend, paths, options).catch((error) => ({ error }));
    this.ended = Promise.race([driven, this.#death.promise]).finally(spare);
  }

  kill() {
    this.#isDead = true;
    this.#death.resolve({ wasKilled: true });
  }

  /** As if the job computed for this long without awaiting. */
  freeze(ms) {
    this.#frozenUntil = this.#cloud.clock.now() + ms;
  }

  /** Resolves once the process can do anything. */
  awake() {
    return this.clock.sleep(0);
  }

  /** Stands for `S3Store`: it repeats a request by that store's rule, and knows a write of its own that had no reply. */
  async #callS3(call, perform) {
    let written;
    const once = call.method === "put" ? () => (written ??= perform()) : perform;
    for (let attempts = 1; ; attempts++) {
      try {
        return await this.#request(call, once);
      } catch (error) {
        if (!isTransient(error) || attempts === MAX_ATTEMPTS) throw error;
        await this.clock.sleep(retryDelay(attempts, S3_TIMING, this.#cloud.random()));
      }
    }
  }

  async #request(call, perform) {
    const cloud = this.#cloud;
    await this.clock.sleep(20 * cloud.random());
    const reply = cloud.serve({ ...call, by: "driver", driver: this }, () => (this.#isDead ? never() : perform()));
    await Promise.allSettled([reply]);
    await this.clock.sleep(20 * cloud.random());
    return reply;
  }

  #ownClock() {
    const { clock } = this.#cloud;
    const after = (ms, ring) => {
      const whenAwake = () => {
        const frozenMs = this.#frozenUntil - clock.now();
        if (frozenMs > 0) cancel = clock.after(frozenMs, whenAwake);
        else if (!this.#isDead) ring();
      };
      let cancel = clock.after(ms, whenAwake);
      return () => cancel();
    };
    return {
      now: () => clock.now(),
      after,
      sleep: (ms) => new Promise((resolve) => after(ms, resolve)),
      every: clock.every,
    };
  }
}
