// The entry point of a local worker process, which the driver feeds over IPC.
import { UsageError } from "../../core/errors.ts";
import { createStore } from "../../core/storage/create-store.ts";
import type { TaskDescription } from "../../core/task/description.ts";
import type { TaskOutcome } from "../../core/task/outcome.ts";
import { useFastBuiltIns } from "./built-ins/install.ts";
import { captureOutput, withLog } from "./capture-log.ts";
import { endingOf, Worker } from "./worker.ts";

const worker = new Worker(createStore({ localPaths: true }), Number(process.argv[2]));
const reply = (outcome: TaskOutcome): unknown => process.send!(withLog(outcome));
let isBusy = false;

captureOutput();
useFastBuiltIns();
// Ctrl-C reaches the whole process group. The driver decides what becomes of its workers.
process.on("SIGINT", () => {});
process.on("disconnect", () => process.exit());

process.on("message", async (description: TaskDescription) => {
  isBusy = true;
  // While the channel holds no reference, a task that awaits what can never settle lets the event loop run dry.
  process.channel?.unref();
  const outcome = await worker.run(description);
  process.channel?.ref();
  isBusy = false;
  reply(outcome);
});

process.on("beforeExit", () => {
  if (!isBusy) return;
  isBusy = false;
  process.channel?.ref();
  reply(endingOf(new UsageError("A callback awaits a promise that can never settle.")));
});
