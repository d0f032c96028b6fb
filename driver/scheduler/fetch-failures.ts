import pMap from "p-map";
import { RunError } from "../../common/errors.ts";
import type { ObjectStore } from "../../io/stores/object-store.ts";
import { MAX_LOSSES } from "../policies/retry.ts";
import { ignore } from "../promises.ts";
import type { OutputSet, OutputTracker, TaskOutput } from "./output-tracker.ts";

const CHECKS_AT_ONCE = 32;

function uriOf(output: TaskOutput | undefined): string | undefined {
  if (!output || output.isLost || !("uri" in output.data)) return undefined;
  const { uri, offsets } = output.data;
  return offsets[offsets.length - 1] > 0 ? uri : undefined;
}

/** Marks outputs as lost if their objects are gone or damaged, so that they are computed again. */
export class FetchFailures {
  private readonly outputs: OutputTracker;
  private readonly store: ObjectStore;
  private readonly checks = new Map<string, Promise<void>>();

  constructor(outputs: OutputTracker, store: ObjectStore) {
    this.outputs = outputs;
    this.store = store;
  }

  /** `uri` is in one of the sets, unless another reader has already reported it. */
  async report(sets: readonly OutputSet[], uri: string, message: string): Promise<void> {
    for (const set of sets) {
      for (const [index, output] of this.outputs.all(set.key)) {
        if (uriOf(output) !== uri) continue;
        if (output.losses >= MAX_LOSSES)
          throw new RunError(`${message} It was computed ${MAX_LOSSES + 1} times, and lost each time.`);
        this.outputs.lose({ set, index });
        if (this.checks.has(set.key)) continue;
        const checking = this.checkOthers(set).catch(ignore);
        this.checks.set(
          set.key,
          checking.finally(() => this.checks.delete(set.key)),
        );
      }
      await this.checks.get(set.key);
    }
  }

  /** A reader stops at its first missing block. If many are gone, finding them that way would take as many attempts. */
  private async checkOthers(set: OutputSet): Promise<void> {
    const check = async ([index, output]: [number, TaskOutput]): Promise<void> => {
      const uri = uriOf(output);
      if (uri && !(await this.store.stat(uri)) && uriOf(this.outputs.all(set.key).get(index)) === uri)
        this.outputs.lose({ set, index });
    };
    await pMap([...this.outputs.all(set.key)], check, { concurrency: CHECKS_AT_ONCE });
  }
}
