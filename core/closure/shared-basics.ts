import * as errors from "../errors.ts";
import { excerpt } from "../excerpt.ts";
import { KeyMap } from "../records/key-map.ts";
import { PreciseDate } from "../records/precise-date.ts";
import { PreciseDecimal } from "../records/precise-decimal.ts";
import { shareWithTasks } from "./shared.ts";

shareWithTasks({ ...errors, excerpt, KeyMap, PreciseDate, PreciseDecimal });
