// Keeps one short line from each of 20,000 chunks of 64 KB, as a reader of a large log would cut them.
import { defineJob } from "mayfly";

export default defineJob(async (sc) => {
  const errors = sc.accumulator([], (all, more) => (all.push(...more), all));
  await sc.range(0, 20_000, 1, 1).foreach((n) => {
    const chunk = Buffer.alloc(65_536, `ERROR at line ${n}\n`).toString("latin1");
    errors.add([{ line: chunk.slice(0, chunk.indexOf("\n")) }]);
  });
  return [errors.value.length, errors.value.at(-1).line];
});
