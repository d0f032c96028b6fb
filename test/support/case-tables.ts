import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { newFolder, ROOT, run } from "./run.ts";

const TIMEOUT_MS = 600_000;
const TABLES = readdirSync(`${ROOT}test/jobs`).filter((name) => name.endsWith("-cases.ts"));

/** Makes a test of each case in test/jobs. The selected cases of a table share one run, which spares each a start-up. */
export async function testCaseTables(newBase, options = {}) {
  for (const table of TABLES) {
    const file = `test/jobs/${table}`;
    const all = await run(file, { base: newFolder() }, { workers: 1 });
    if (new Set(all).size < all.length) throw new Error(`Two cases in ${table} have the same name.`);
    let verdicts;
    describe(table, () => {
      for (const name of all)
        test(name, { timeout: TIMEOUT_MS }, async ({ task }) => {
          const names = task.suite.tasks.filter(({ mode }) => mode === "run").map((selected) => selected.name);
          verdicts ??= run(file, { base: newBase(), names }, options);
          expect((await verdicts)[name]).toBe("passed");
        });
    });
  }
}
