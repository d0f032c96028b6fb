import { partitionerFor } from "../chosen-partitioner.ts";
import type { Recipe } from "../node.ts";
import { Partitioner, type Parts } from "../partitioner.ts";
import { checkSiblings, keysOf } from "../primitives.ts";
import type { RDD } from "../rdd.ts";
import { keyedDependency } from "../routing.ts";
import type { Hint, Pair } from "../types.ts";
import { asKeys, reduced } from "./combining.ts";
import { keyed } from "./mapping.ts";

type Pairs<K, V> = RDD<Pair<K, V>>;

/** Brings equal keys of all the RDDs to one task, and moves only the RDDs that are not already there. */
function meet<U>(operator: string, recipe: Recipe, rdds: readonly RDD<unknown>[], parts: Parts | undefined): RDD<U> {
  checkSiblings(rdds[0], rdds, operator);
  const partitioner = partitionerFor(parts, rdds, operator);
  const dependencies = rdds.map((rdd) => keyedDependency(rdd, partitioner));
  return rdds[0].derive({ operator, recipe, dependencies, partitioner });
}

const joining = (keepLeft: boolean, keepRight: boolean): Recipe => ({ kind: "join", keepLeft, keepRight });

function grouped<K, V>(rdd: Pairs<K, V>, operator: string, parts: Parts<K> | undefined): RDD<[K, V[]]> {
  return meet(operator, { kind: "cogroup" }, [rdd], parts);
}

/** The pairs of `left` whose key is not in `right`. */
function without<K, V>(
  left: Pairs<K, V>,
  right: Pairs<K, unknown>,
  operator: string,
  parts: Parts<K> | undefined,
): RDD<[K, V]> {
  checkSiblings(left, [right], operator);
  const partitioner = partitionerFor(parts, [left, right], operator);
  const present = reduced(
    right.mapValues(() => true),
    operator,
    (first) => first,
    partitioner,
  );
  return meet<[K, [V, boolean | null]]>(operator, joining(true, false), [left, present], partitioner)
    .filter(([, [, isPresent]]) => !isPresent)
    .mapValues(([value]) => value as Hint) as RDD<[K, V]>;
}

export class Joining {
  /** Each key with an array of its values, in their order. A group must fit in a task's memory. */
  groupByKey<K, V>(this: Pairs<K, V>, parts?: Parts<K>): RDD<[K, V[]]> {
    return grouped(this, "groupByKey", parts);
  }

  /** Each key that `key` gives, with an array of the records that give it. */
  groupBy<T, K extends Hint>(this: RDD<T>, key: (record: T) => K, parts?: Parts<K>): RDD<[K, T[]]> {
    return grouped(keyed(this, "groupBy", key), "groupBy", parts);
  }

  /** Each key of any of the RDDs, with an array of its values from each. */
  cogroup<K, V, W>(this: Pairs<K, V>, other: Pairs<K, W>, parts?: Parts<K>): RDD<[K, [V[], W[]]]>;
  cogroup<K, V, W, X>(this: Pairs<K, V>, b: Pairs<K, W>, c: Pairs<K, X>, parts?: Parts<K>): RDD<[K, [V[], W[], X[]]]>;
  cogroup<K, V, W, X, Y>(
    this: Pairs<K, V>,
    b: Pairs<K, W>,
    c: Pairs<K, X>,
    d: Pairs<K, Y>,
    parts?: Parts<K>,
  ): RDD<[K, [V[], W[], X[], Y[]]]>;
  cogroup(this: RDD<unknown>, other: RDD<unknown>, c?: unknown, d?: unknown, e?: unknown): RDD<unknown> {
    const rest = [c, d, e].filter((argument) => argument !== undefined);
    const last = rest.at(-1);
    const parts =
      typeof last !== "object" || last instanceof Partitioner ? (rest.pop() as Parts | undefined) : undefined;
    return meet("cogroup", { kind: "cogroup" }, [this, other, ...(rest as RDD<unknown>[])], parts);
  }

  /** A record for each two pairs with equal keys. It is fastest with the smaller RDD as `other`. */
  join<K, V, W>(this: Pairs<K, V>, other: Pairs<K, W>, parts?: Parts<K>): RDD<[K, [V, W]]> {
    return meet("join", joining(false, false), [this, other], parts);
  }

  /** Like `join`, and also this RDD's unmatched pairs, with `null` on the right. */
  leftOuterJoin<K, V, W>(this: Pairs<K, V>, other: Pairs<K, W>, parts?: Parts<K>): RDD<[K, [V, W | null]]> {
    return meet("leftOuterJoin", joining(true, false), [this, other], parts);
  }

  /** Like `join`, and also the other RDD's unmatched pairs, with `null` on the left. */
  rightOuterJoin<K, V, W>(this: Pairs<K, V>, other: Pairs<K, W>, parts?: Parts<K>): RDD<[K, [V | null, W]]> {
    return meet("rightOuterJoin", joining(false, true), [this, other], parts);
  }

  /** Like `join`, and also the unmatched pairs of both RDDs, with `null` on the missing side. */
  fullOuterJoin<K, V, W>(this: Pairs<K, V>, other: Pairs<K, W>, parts?: Parts<K>): RDD<[K, [V | null, W | null]]> {
    return meet("fullOuterJoin", joining(true, true), [this, other], parts);
  }

  /** One of each record that both RDDs hold. */
  intersection<T>(this: RDD<T>, other: RDD<T>, parts?: Parts<T>): RDD<T> {
    checkSiblings(this, [other], "intersection");
    const sides = [this, other].map((rdd) => asKeys(rdd, "intersection"));
    const partitioner = partitionerFor(parts, sides, "intersection");
    const [left, right] = sides.map((side) => reduced<T, null>(side, "intersection", (first) => first, partitioner));
    return keysOf(
      meet<[T, unknown]>("intersection", joining(false, false), [left, right], partitioner),
      "intersection",
    );
  }

  /** The records, with their duplicates, that the other RDD does not hold. */
  subtract<T>(this: RDD<T>, other: RDD<T>, parts?: Parts<T>): RDD<T> {
    checkSiblings(this, [other], "subtract");
    return keysOf(without(asKeys(this, "subtract"), asKeys(other, "subtract"), "subtract", parts), "subtract");
  }

  /** The pairs whose key the other RDD does not hold. */
  subtractByKey<K, V>(this: Pairs<K, V>, other: Pairs<K, unknown>, parts?: Parts<K>): RDD<[K, V]> {
    return without(this, other, "subtractByKey", parts);
  }
}
