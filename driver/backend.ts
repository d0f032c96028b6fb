import type { ObjectStore } from "../io/stores/object-store.ts";
import type { Clock } from "./clock.ts";
import type { Launcher } from "./launcher.ts";
import type { Meter } from "./report/cost.ts";

/** Where runs are recorded. */
export interface Home {
  readonly store: ObjectStore;
  /** The folder or bucket that holds the folders of `common/run-layout.ts`. */
  readonly root: string;
  readonly clock: Clock;
}

/** All that differs between a driver on a laptop and one on Lambda. */
export interface Backend extends Home {
  readonly name: "local" | "aws";
  readonly launcher: Launcher;
  /** Absent where computing is free. */
  readonly meter?: Meter;
  /** When this driver will be ended, by the clock. */
  readonly deadline?: number;
  /** Gives this process the run's time zone, before the job loads. Absent where it was started in that zone. */
  setTimeZone?(timeZone: string): void;
  /** Names this driver's process to later drivers on the same machine, which can then tell that it has died. */
  readonly process?: { readonly name: string; hasDied(name: string): boolean };
}
