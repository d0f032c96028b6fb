import { rmSync } from "node:fs";
import type { DataSet } from "./data/data-set.ts";
import { HELD_OUT_DATA } from "./data/held-out.ts";
import { STANDARD_DATA } from "./data/standard.ts";
import { TABLE_DATA } from "./data/tables.ts";
import { VARIED_DATA } from "./data/varied.ts";
import { type Digest, linesInOrder, ordersIn } from "./digests.ts";

/** A job that bench/jobs holds twice under one name: in TypeScript, in `file`, and in Scala. */
export interface Job {
  readonly name: string;
  readonly file: string;
  readonly data: readonly DataSet[];
  readonly digest?: Digest;
}

function jobsOf<Name extends string>(
  file: string,
  data: readonly DataSet[],
  digests: Record<Name, Digest | undefined>,
): Record<Name, Job> {
  const jobs = Object.entries(digests).map(([name, digest]) => [name, { name, file, data, digest }]);
  return Object.fromEntries(jobs) as Record<Name, Job>;
}

const RETURNS_ITS_ANSWER = undefined;

export const STANDARD = jobsOf("standard.ts", [STANDARD_DATA], {
  wordcount: RETURNS_ITS_ANSWER,
  sort: linesInOrder(10),
  aggregate: RETURNS_ITS_ANSWER,
  join: RETURNS_ITS_ANSWER,
  pagerank: RETURNS_ITS_ANSWER,
  kmeans: RETURNS_ITS_ANSWER,
});

export const LONG_PAGERANK: Job = { ...STANDARD.pagerank, name: "pagerank50" };

export const VARIED = jobsOf("varied.ts", [STANDARD_DATA, VARIED_DATA], {
  objects: RETURNS_ITS_ANSWER,
  tuples: RETURNS_ITS_ANSWER,
  prefixes: linesInOrder(),
  skew: RETURNS_ITS_ANSWER,
  unicode: RETURNS_ITS_ANSWER,
  filter: RETURNS_ITS_ANSWER,
});

export const HELD_OUT = jobsOf("held-out.ts", [HELD_OUT_DATA], {
  hottest: RETURNS_ITS_ANSWER,
  bigrams: RETURNS_ITS_ANSWER,
  unread: RETURNS_ITS_ANSWER,
  audiences: RETURNS_ITS_ANSWER,
  directory: linesInOrder(),
  errors: linesInOrder(),
});

export const FORMATS = jobsOf("formats.ts", [TABLE_DATA], {
  "read text": RETURNS_ITS_ANSWER,
  "read CSV": RETURNS_ITS_ANSWER,
  "read JSON Lines": RETURNS_ITS_ANSWER,
  "read Parquet": RETURNS_ITS_ANSWER,
  "write text": linesInOrder(),
  "write CSV": ordersIn("csv"),
  "write JSON Lines": ordersIn("json"),
  "write Parquet": ordersIn("parquet"),
});

export const SMALL = jobsOf("small.ts", [], { "ten records": RETURNS_ITS_ANSWER });

/** What a run came to: what it returned, or the digest of what it saved in `out`, which is then deleted. */
export async function answerOf({ digest }: Job, returned: string, out: string): Promise<string> {
  const answer = digest ? await digest(out) : returned;
  rmSync(out, { recursive: true, force: true });
  return answer;
}
