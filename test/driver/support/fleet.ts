import { intercepted } from "../../../bench/simulate/intercepted.ts";
import { decodeValue, encodeValue } from "../../../codec/codec.ts";
import { deferred, never } from "../../../driver/promises.ts";
import { Worker } from "../../../executor/worker.ts";

const MEMORY_MB = 1769;
const POLL_MS = 300;
const STRAGGLING_MS = 40_000;

const copy = (value) => decodeValue(encodeValue(value));
const crashed = (cause) => ({ kind: "crashed", cause, message: "It was made to." });

/** What can happen to one invocation. */
export const TASK_FAULTS = ["crash", "memory", "timeout", "hang", "twice", "lost reply", "straggle", "throttle"];

/** The task function of a `Cloud`. Real workers run its invocations, which outlive the driver that launched them. */
export class Fleet {
  /** Each launch: `{ description, driver, at, fault, outcome }`. */
  launches = [];
  running = 0;
  mostRunning = 0;
  #cloud;
  #idle = [];
  #storedOutcomes = new Map();

  constructor(cloud) {
    this.#cloud = cloud;
  }

  launcherFor(driver) {
    const { slots, taskTimeoutMs } = this.#cloud.options;
    let isClosed = false;
    const heard = (outcome) => outcome.then((value) => (isClosed ? never() : driver.awake().then(() => copy(value))));
    return {
      slots,
      memoryMb: MEMORY_MB,
      timeoutMs: taskTimeoutMs + 2000,
      launch: (description) => ({ outcome: heard(this.#invoke(copy(description), driver)), stop() {} }),
      adopt: ({ attemptId }) => {
        const ended = deferred();
        const look = () => this.#storedOutcomes.has(attemptId) && ended.resolve(this.#storedOutcomes.get(attemptId));
        void ended.promise.then(driver.clock.every(POLL_MS, look));
        return { outcome: heard(ended.promise), stop: () => ended.resolve(crashed("other")) };
      },
      close: async () => void (isClosed = true),
    };
  }

  /** Drops the warm workers, and what they hold in memory. */
  coolDown() {
    this.#idle = [];
  }

  async #invoke(description, driver) {
    const { clock, options } = this.#cloud;
    const launch = { description, driver: driver.number, at: clock.now() };
    this.launches.push(launch);
    launch.fault = this.running >= options.concurrency ? "throttle" : options.taskFault(launch);
    if (launch.fault === "throttle")
      return clock.sleep(20).then(() => ({ kind: "throttled", message: "Rate exceeded." }));
    this.mostRunning = Math.max(this.mostRunning, ++this.running);
    launch.outcome = await this.#suffer(launch);
    this.running--;
    return launch.fault === "hang" ? never() : launch.outcome;
  }

  async #suffer(launch) {
    const { clock, options, random } = this.#cloud;
    const { fault, description } = launch;
    const ms = options.taskMs(launch) + (fault === "straggle" ? STRAGGLING_MS : 0);
    const share = random();
    await clock.sleep(share * ms);
    const isCutShort = ["crash", "memory", "timeout", "hang"].includes(fault);
    const outcome = await this.#execute(description, isCutShort ? Math.floor(5 * random()) : Infinity);
    await clock.sleep((fault === "timeout" ? options.taskTimeoutMs : ms) - share * ms);
    if (isCutShort) return crashed(fault === "memory" || fault === "timeout" ? fault : "other");
    const store = (stored) => this.#storedOutcomes.set(description.attemptId, stored);
    store(outcome);
    if (fault === "twice") clock.after(10 * ms * random(), () => void this.#execute(description, Infinity).then(store));
    return fault === "lost reply" ? crashed("other") : outcome;
  }

  /** The execution takes no time. It dies, with no chance to clean up, when it has made `calls` calls to the store. */
  async #execute(description, calls) {
    const sandbox = this.#idle.splice(Math.floor(this.#cloud.random() * this.#idle.length), 1)[0] ?? this.#newSandbox();
    Object.assign(sandbox, { calls, death: deferred() });
    const outcome = await this.#cloud.clock.hold(
      Promise.race([sandbox.worker.run(description), sandbox.death.promise]),
    );
    if (calls === Infinity) this.#idle.push(sandbox);
    // Real time must not leak into what a run costs.
    return outcome && { ...outcome, metrics: { ...outcome.metrics, durationMs: 1000 } };
  }

  #newSandbox() {
    const sandbox = {};
    const store = intercepted(this.#cloud.store, (call, perform) => {
      if (sandbox.calls-- > 0) return this.#cloud.serve({ ...call, by: "task" }, perform);
      sandbox.death.resolve();
      return never();
    });
    return Object.assign(sandbox, { worker: new Worker(store, MEMORY_MB) });
  }
}
