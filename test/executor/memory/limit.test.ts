import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newUser } from "../../cli/support.ts";
import { jobFile } from "../../support/run.ts";

const OUT_OF_MEMORY = /ran out of memory\. Raise the partition count.*--task-memory.*\n.*after 3 attempts/;

/** Runs each task in turn on one worker of 256 MB. `n` is the task's number. */
async function runTasks(count, task) {
  const { mayfly, folder } = newUser();
  const file = jobFile(
    `const MB = 2 ** 20;
    return sc.range(0, ${count}, 1, ${count}).map((n) => { fs.appendFileSync("starts", n + " "); ${task} }).collect();`,
    `import * as fs from "node:fs";`,
  );
  const ending = await mayfly("run", file, "--workers=1", "--task-memory=256");
  return { ...ending, starts: readFileSync(join(folder, "starts"), "utf8").trim() };
}

test.for(
  Object.entries({
    "a Buffer": "return Buffer.alloc(300 * MB, 1).length;",
    "typed arrays": "return Array.from({ length: 40 }, () => new Float64Array(MB).fill(1)).length;",
    "WebAssembly memory": "return new Uint8Array(new WebAssembly.Memory({ initial: 4800 }).buffer).fill(1).length;",
    objects: "return Array.from({ length: 400 }, () => new Array(MB / 8).fill(0.5)).length;",
    "a Buffer, before it throws": `Buffer.alloc(300 * MB, 1); throw new Error("late");`,
    "a Buffer, in a loop that never ends": "const held = Buffer.alloc(300 * MB, 1); while (held[0]);",
  }),
)("a task that passes its memory with %s fails, and names the fix", async ([, task]) => {
  expect(await runTasks(1, task)).toMatchObject({ code: 1, stderr: expect.stringMatching(OUT_OF_MEMORY) });
});

test.for(
  Object.entries({
    buffers: "Buffer.alloc(170 * MB, 1)",
    "WebAssembly memory": "new Uint8Array(new WebAssembly.Memory({ initial: 2720 }).buffer).fill(1)",
  }),
)("tasks that each fit run once, whatever %s the last one left", async ([, allocation]) => {
  expect(await runTasks(4, `return ${allocation}[n];`)).toMatchObject({ stdout: "[1,1,1,1]\n", starts: "0 1 2 3" });
});

test("what an earlier task leaked costs the next no attempt", async () => {
  const task = `const held = Buffer.alloc(170 * MB, 1); process.on("exit", () => held); return held[n];`;
  expect(await runTasks(3, task)).toMatchObject({ stdout: "[1,1,1]\n", stderr: expect.stringContaining("0 retries") });
});

test("a task may make more garbage than it has memory", async () => {
  const task = "let sum = 0; for (let i = 0; i < 1000; i++) sum += Buffer.alloc(MB, 1)[i]; return sum;";
  expect(await runTasks(1, task)).toMatchObject({ stdout: "[1000]\n", starts: "0" });
});
