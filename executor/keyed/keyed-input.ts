import type { Page } from "../../codec/page.ts";
import type { Wait } from "../../common/sink.ts";

/** Takes pairs as a page of rows, which lasts until the wait is over. */
export type PushRows = (page: Page) => Wait;

/** Feeds an operator the pairs of one input. */
export type KeyedInput = (take: PushRows) => Promise<void>;
