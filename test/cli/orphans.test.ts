import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jobFile } from "../support/run.ts";
import { eventually, newUser } from "./support.ts";

/** Its task starts a program that starts another, notes the three ids, and then loops for a minute. */
const BUSY = jobFile(
  `await sc.parallelize(["x"], 1)
    .pipe(["sh", "-c", "sleep 60 & echo $$ $!; wait"])
    .map((ids) => {
      fs.writeFileSync("ids", process.pid + " " + ids);
      for (const end = Date.now() + 60_000; Date.now() < end; );
    })
    .count();`,
  `import * as fs from "node:fs";`,
);

/** A process that has ended is a zombie until the system takes note. */
function stillRunning(ids) {
  const lines = execFileSync("ps", ["-A", "-o", "pid=", "-o", "stat="], { encoding: "utf8" }).split("\n");
  const running = lines.map((line) => line.trim().split(/ +/)).filter(([, state]) => !state?.startsWith("Z"));
  return ids.filter((id) => running.some(([pid]) => pid === id));
}

async function busyProcesses(folder, earlier = []) {
  return eventually(() => {
    const ids = readFileSync(join(folder, "ids"), "utf8").split(" ");
    expect(ids).not.toEqual(earlier);
    expect(stillRunning(ids)).toHaveLength(3);
    return ids;
  });
}

const allEnd = (ids) => eventually(() => expect(stillRunning(ids)).toEqual([]));

test.for(["SIGKILL", "SIGTERM", "SIGINT"])(
  "a busy worker and its programs end with a driver that gets %s",
  async (signal) => {
    const { mayfly, folder } = newUser();
    const command = mayfly("run", BUSY);
    const ids = await busyProcesses(folder);
    command.child.kill(signal);
    await allEnd(ids);
  },
);

test("and with a resume from another folder", async () => {
  const { mayfly, folder, home } = newUser();
  const first = mayfly("run", BUSY, "--run-id", "busy");
  const earlier = await busyProcesses(folder);
  first.child.kill("SIGKILL");
  const second = newUser({ MAYFLY_HOME: home }).mayfly("resume", "busy");
  const ids = await busyProcesses(folder, earlier);
  second.child.kill("SIGKILL");
  await allEnd(ids);
});

test("programs end with a worker that dies, while its driver goes on", async () => {
  const { mayfly, folder } = newUser();
  mayfly("run", BUSY);
  const ids = await busyProcesses(folder);
  process.kill(Number(ids[0]), "SIGKILL");
  await allEnd(ids);
  await busyProcesses(folder, ids);
});
