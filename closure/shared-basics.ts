import { KeyMap } from "../codec/key-map.ts";
import { PreciseDate } from "../codec/precise-date.ts";
import { PreciseDecimal } from "../codec/precise-decimal.ts";
import * as errors from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";
import { shareWithTasks } from "./shared.ts";

shareWithTasks({ ...errors, excerpt, KeyMap, PreciseDate, PreciseDecimal });
