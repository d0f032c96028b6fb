import { TASK_FAULTS } from "../support/cloud.ts";

const SHARE_OF_CALLS = 0.2;

/** A value that comes up more often is listed more often. */
const weighted = (weights) => Object.entries(weights).flatMap(([value, weight]) => Array(weight).fill(value));

// What gets past the S3 store's own retries is mostly throttling.
const TASK_CALL_FAULTS = weighted({ throttle: 10, fail: 1, "lost reply": 1 });
const TASK_READ_FAULTS = [...TASK_CALL_FAULTS, ...weighted({ missing: 1, corrupt: 1 })];
const DRIVER_CALL_FAULTS = weighted({ throttle: 1, fail: 1, "lost reply": 1, slow: 1 });
const DRIVER_FAULTS = weighted({ kill: 3, freeze: 1, duplicate: 1 });
const MAX_DRIVER_FAULTS = 4;

/** Makes a fifth of a cloud's launches and store calls go wrong, cuts its drivers short, and tells `note` of each. */
export function unleashChaos(cloud, note) {
  const { random, clock } = cloud;
  const pick = (values) => values[Math.floor(random() * values.length)];
  const sometimes = (seam, faults) => {
    const fault = random() < SHARE_OF_CALLS ? pick(faults) : undefined;
    note(seam, fault);
    return fault;
  };
  let driverFaults = 0;

  function strike(driver) {
    if (driverFaults++ >= MAX_DRIVER_FAULTS) return;
    const fault = pick(DRIVER_FAULTS);
    note("driver", fault);
    if (fault === "kill") return driver.kill();
    if (fault === "freeze") driver.freeze(25_000);
    cloud.startDriver();
  }

  Object.assign(cloud.options, {
    driverMs: pick([12_000, 20_000, 60_000, 900_000]),
    taskTimeoutMs: 50_000,
    concurrency: pick([3, 9, Infinity]),
    taskFault: () => sometimes("launcher", TASK_FAULTS),
    storeFault({ by, method, uri, driver }) {
      if (by === "task") {
        const canBeLost = method === "get" && /\.(shuffle|cache)$/.test(uri);
        return sometimes("store", canBeLost ? TASK_READ_FAULTS : TASK_CALL_FAULTS);
      }
      // Committing is over in a moment, so chance alone would seldom hit it.
      const isSaving = uri.startsWith("s3://data/out");
      if (random() < (isSaving ? 0.04 : 0.003)) clock.after(100 * random(), () => strike(driver));
      return sometimes("store", DRIVER_CALL_FAULTS);
    },
  });
}
