// Gives `RDD` and `Context` their operators. The families build on those two classes, so neither can import them.
import { Context } from "./context.ts";
import { mixIn } from "./mix-in.ts";
import { Aggregating } from "./operators/aggregating.ts";
import { Collecting } from "./operators/collecting.ts";
import { Combining } from "./operators/combining.ts";
import { Creating } from "./operators/creating.ts";
import { Inspecting } from "./operators/inspecting.ts";
import { Joining } from "./operators/joining.ts";
import { Mapping } from "./operators/mapping.ts";
import { Partitioning } from "./operators/partitioning.ts";
import { Persisting } from "./operators/persisting.ts";
import { Sampling } from "./operators/sampling.ts";
import { Saving } from "./operators/saving.ts";
import { Sorting } from "./operators/sorting.ts";
import { Sources } from "./operators/sources.ts";
import { Statistics } from "./operators/statistics.ts";
import { Zipping } from "./operators/zipping.ts";
import { RDD } from "./rdd.ts";

declare module "./rdd.ts" {
  interface RDD<out T>
    extends
      Aggregating,
      Collecting,
      Combining,
      Inspecting,
      Joining,
      Mapping,
      Partitioning,
      Persisting,
      Sampling,
      Saving,
      Sorting,
      Statistics,
      Zipping {}
}

declare module "./context.ts" {
  interface Context extends Creating, Sources {}
}

mixIn(RDD, [
  Aggregating,
  Collecting,
  Combining,
  Inspecting,
  Joining,
  Mapping,
  Partitioning,
  Persisting,
  Sampling,
  Saving,
  Sorting,
  Statistics,
  Zipping,
]);
mixIn(Context, [Creating, Sources]);
