// Operators that draw records at random. What they draw follows from the seed and the partition, so a retry agrees.
import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";
import { asPair } from "../../common/record-checks.ts";
import { pushAll } from "../../common/sink.ts";
import { seededRandom } from "../../plan/statistics/random.ts";
import type { SinkOperators } from "../operator-context.ts";
import { numbering } from "./numbering.ts";

/** How many times a record is drawn: at most once without replacement, else a Poisson count with mean `fraction`. */
function drawCount(random: () => number, withReplacement: boolean, fraction: number): number {
  if (!withReplacement) return random() < fraction ? 1 : 0;
  let count = 0;
  for (let time = -Math.log(1 - random()); time < fraction; time -= Math.log(1 - random())) count++;
  return count;
}

/** `n` positions below `total`, in random order. Without replacement it is a shuffle that stores only what it moved. */
function drawPositions(random: () => number, withReplacement: boolean, n: number, total: number): number[] {
  if (withReplacement) return Array.from({ length: total === 0 ? 0 : n }, () => Math.floor(random() * total));
  const moved = new Map<number, number>();
  return Array.from({ length: Math.min(n, total) }, (_, i) => {
    const pick = i + Math.floor(random() * (total - i));
    const position = moved.get(pick) ?? pick;
    moved.set(pick, moved.get(i) ?? i);
    return position;
  });
}

function fractionFor(key: unknown, fractions: Map<unknown, number>): number {
  const fraction = fractions.get(key);
  if (fraction !== undefined) return fraction;
  throw new UsageError(
    `sampleByKey has no fraction for the key ${excerpt(key)}. Keys that are not strings need a Map.`,
  );
}

export const SAMPLING: SinkOperators<"sample" | "randomSplit" | "takeSample" | "sampleKeys"> = {
  sample({ seed, withReplacement, fraction }, emit, { partition }) {
    const random = seededRandom(seed, partition);
    return {
      push(record) {
        const mean = typeof fraction === "number" ? fraction : fractionFor(asPair(record)[0], fraction);
        const count = drawCount(random, withReplacement, mean);
        return count === 0 ? undefined : count === 1 ? emit(record) : pushAll(new Array(count).fill(record), emit);
      },
    };
  },

  randomSplit({ seed, from, to }, emit, { partition }) {
    const random = seededRandom(seed, partition);
    return {
      push(record) {
        const point = random();
        return point >= from && point < to ? emit(record) : undefined;
      },
    };
  },

  /** Every task draws the same positions, and gives the records at those that are its own. */
  takeSample({ seed, withReplacement, size }, emit, context) {
    const offsets = context.passResult as number[];
    const [start, end] = offsets.slice(context.partition);
    const places = new Map<number, number[]>();
    for (const [place, position] of drawPositions(
      seededRandom(seed, 0),
      withReplacement,
      size,
      offsets.at(-1)!,
    ).entries())
      if (position >= start && position < end)
        (places.get(position) ?? places.set(position, []).get(position)!).push(place);
    return numbering(context, (record, position) => {
      const own = places.get(position);
      return own && pushAll(own, (place) => emit([place, record]));
    });
  },

  /** Reservoir sampling that jumps ahead to the next record it will keep (Li's algorithm L). */
  sampleKeys({ size }, emit, { partition, copier }) {
    const random = seededRandom(0, partition);
    const keys: unknown[] = [];
    let seen = 0;
    let next = 0;
    let weight = 1;
    return {
      push(record) {
        if (seen++ < next) return;
        keys[keys.length < size ? keys.length : Math.floor(random() * size)] = copier(asPair(record)[0])();
        if (keys.length < size) return;
        weight *= (1 - random()) ** (1 / size);
        next = seen + Math.floor(Math.log(1 - random()) / Math.log1p(-weight));
      },
      end: () => emit({ keys, seen }),
    };
  },
};
