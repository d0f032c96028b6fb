import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { jobFile, newFolder, run } from "../support/run.ts";
import { eventually, newUser } from "./support.ts";

const TOKYO = { TZ: "Asia/Tokyo", LC_ALL: "de_DE.UTF-8" };
const LIMA = { TZ: "America/Lima", LC_ALL: "en_US.UTF-8" };

/** It dies once, between two actions, and tells what the driver and a task see afterwards. */
const JOB = jobFile(
  `const look = () => [process.cwd(), new Date(0).getHours(), (1234.5).toLocaleString()];
  const lines = await sc.textFile("in.txt").count();
  if (args.dies && !fs.existsSync(args.dies)) {
    fs.writeFileSync(args.dies, "");
    process.kill(process.pid, "SIGKILL");
  }
  await sc.textFile("in.txt").saveAsTextFile("out");
  return { lines, driver: look(), task: await sc.range(0, 1).map(look).first() };`,
  `import * as fs from "node:fs";`,
);

/** A run that began in Tokyo and lost its driver, and a user in Lima who shares its home. */
async function killedRun() {
  const starter = newUser(TOKYO);
  writeFileSync(join(starter.folder, "in.txt"), "a\nb\n");
  const args = { dies: join(newFolder(), "died") };
  const { signal } = await starter.mayfly("run", JOB, "--run-id", "trip", "--args", JSON.stringify(args));
  expect(signal).toBe("SIGKILL");
  const seen = [realpathSync(starter.folder), 9, "1.234,5"];
  const resumer = newUser({ ...LIMA, MAYFLY_HOME: starter.home });
  return { starter, resumer, args, result: { lines: 2, driver: seen, task: seen } };
}

test("a resume from elsewhere has the run's folder, time zone and locale", async () => {
  const { starter, resumer, result } = await killedRun();
  expect(JSON.parse((await resumer.mayfly("resume", "trip", "--report", "run.json")).stdout)).toEqual(result);
  expect(existsSync(join(starter.folder, "out/_SUCCESS"))).toBe(true);
  expect([readdirSync(resumer.folder), readdirSync(join(starter.home, "runs"))]).toEqual([["run.json"], []]);
});

test("a run that began in the system's zone keeps that", async () => {
  const [starter, dies] = [newUser({ TZ: undefined }), join(newFolder(), "died")];
  writeFileSync(join(starter.folder, "in.txt"), "a\n");
  await starter.mayfly("run", JOB, "--run-id", "trip", "--args", JSON.stringify({ dies }));
  const { stdout } = await newUser({ TZ: "Pacific/Marquesas", MAYFLY_HOME: starter.home }).mayfly("resume", "trip");
  const hour = Number(execFileSync(process.execPath, ["-p", "String(new Date(0).getHours())"], { env: {} }));
  const { driver, task } = JSON.parse(stdout);
  expect([driver[1], task[1]]).toEqual([hour, hour]);
});

test("a detached resume has them too", async () => {
  const { resumer, result } = await killedRun();
  expect(await resumer.mayfly("resume", "trip", "--detach")).toMatchObject({ code: 0 });
  await eventually(async () => expect((await resumer.mayfly("status", "trip")).stdout).toMatch(/State +succeeded/));
  expect(JSON.parse((await resumer.mayfly("resume", "trip")).stdout)).toEqual(result);
});

test("so has runJob, whose caller keeps its own", async () => {
  const { starter, args, result } = await killedRun();
  const look = () => JSON.stringify([process.cwd(), process.env.TZ, new Date(0).getHours()]);
  const looks = new Set([look()]);
  const options = { home: starter.home, runId: "trip", onProgress: () => looks.add(look()) };
  expect(await run(JOB, args, options)).toEqual(result);
  expect(looks.add(look()).size).toBe(1);
});

test("runJob keeps the folder and zone that it was called in", async () => {
  const [folder, original] = [realpathSync(newFolder()), process.cwd()];
  onTestFinished(() => void (process.chdir(original), vi.unstubAllEnvs()));
  writeFileSync(join(folder, "in.txt"), "a\n");
  process.chdir(folder);
  vi.stubEnv("TZ", TOKYO.TZ);
  const running = run(JOB);
  process.chdir(original);
  vi.stubEnv("TZ", LIMA.TZ);
  const seen = [folder, 9, expect.any(String)];
  expect(await running).toEqual({ lines: 1, driver: seen, task: seen });
});

test("a run whose folder is gone waits for it to come back", async () => {
  const { starter, resumer, result } = await killedRun();
  const away = join(newFolder(), "away");
  renameSync(starter.folder, away);
  for (const flags of [[], ["--detach"]])
    expect(await resumer.mayfly("resume", "trip", ...flags)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`began in ${result.driver[0]}, which is gone`),
    });
  renameSync(away, starter.folder);
  expect(JSON.parse((await resumer.mayfly("resume", "trip")).stdout)).toEqual(result);
});
