import { expect, test } from "vitest";
import { run } from "../../support/run.ts";

test("an accumulator's lines do not keep the chunks that they were cut from", async () => {
  const result = await run("test/executor/memory/jobs/accumulated-lines.ts", {}, { workers: 1, taskMemory: 256 });
  expect(result).toEqual([20_000, "ERROR at line 19999"]);
});
