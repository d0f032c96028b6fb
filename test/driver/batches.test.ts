import { join } from "node:path";
import { expect, test } from "vitest";
import { jobFile, newFolder, run } from "../support/run.ts";

const TASKS = 2000;
const TOTAL = (TASKS * (TASKS - 1)) / 2;
const ODD_ONE = 1503;

/** Runs many tiny tasks, one of which first does `oddly`. There, `isFirst()` is true on one call only. */
async function runWith(oddly, options = {}) {
  const file = jobFile(
    `const seen = sc.accumulator(0);
    const isFirst = () => !existsSync(args.marker) && (writeFileSync(args.marker, ""), true);
    const numbers = sc.range(0, ${TASKS}, 1, ${TASKS}).map((n) => {
      if (n === ${ODD_ONE}) { ${oddly} }
      seen.add(1);
      return n;
    });
    return [await numbers.sum(), seen.value];`,
    'import { existsSync, writeFileSync } from "node:fs";',
  );
  let report;
  const args = { marker: join(newFolder(), "marker") };
  const result = await run(file, args, { workers: 2, ...options, onReport: (given) => (report = given) });
  return { result, tasks: report.summary.tasks };
}

test.for([
  ["is like the others", ""],
  ["is slow enough to cut its batch short", "for (const end = Date.now() + 100; Date.now() < end; );"],
  ["outlasts its batch", "for (const end = Date.now() + 1200; Date.now() < end; );"],
  ["throws once", 'if (isFirst()) throw new Error("once");'],
  ["ends its worker once", "if (isFirst()) process.exit(3);"],
])("tiny tasks each count once, when one %s", async ([, oddly]) => {
  expect(await runWith(oddly)).toEqual({ result: [TOTAL, TASKS], tasks: TASKS });
});

test.for([
  ["throws", 'throw new Error("always");', /always/],
  ["ends its worker", "process.exit(3);", /exited with code 3/],
  ["spins", "for (;;);", /ran out of time/],
  ["awaits for ever", "return new Promise(() => {});", /can never settle/],
])("among tiny tasks, the one that always %s gets the blame", async ([, oddly, cause]) => {
  const error = await runWith(oddly, { taskTimeout: 1.5 }).catch((thrown) => thrown);
  expect(error.message).toMatch(cause);
  expect(error.message).toContain(`partition ${ODD_ONE}`);
});
