import { describe, expect, test } from "vitest";
import { decodeValue, encodeValue } from "../../codec/codec.ts";
import { first, partitionOf, SUMS, TOTAL } from "./support/jobs.ts";
import { bundleOf, Cloud } from "./support/cloud.ts";

const DIE = "await globalThis.cloud.killFirstDriver();";
const NTH = "globalThis.cloud.drivers.length";
const SAVE = `await sc.range(0, 4, 1, 4).saveAsTextFile("s3://data/out", { overwrite: true });`;
const SAVED = ["", "0\n", "1\n", "2\n", "3\n"];

describe("a hand-over", () => {
  test("runs no task twice, loses none that is running, and never reaches the job's catch or finally", async () => {
    const cloud = new Cloud({ driverMs: 10_000, taskMs: () => 25_000 });
    const { result, drivers, summary } = await cloud.run(`
      try { return await ${SUMS}.values().sum(); }
      catch { globalThis.cloud.notes.push("catch"); }
      finally { globalThis.cloud.notes.push("finally"); }`);
    expect([result, cloud.fleet.launches.length, cloud.notes]).toEqual([4950, 6, ["finally"]]);
    expect(drivers).toBeGreaterThan(5);
    expect(summary.cost.invocations).toBe(6 + drivers);
  });

  test("does not put off giving up on a task that has died unseen", async () => {
    const cloud = new Cloud({ driverMs: 10_000, taskFault: first(1, () => true, "hang") });
    const { result, ms } = await cloud.run(`return sc.range(0, 9, 1, 1).count();`);
    expect(result).toBe(9);
    expect(ms).toBeLessThan(130_000);
  });

  test("keeps what is known of a stage, so that its straggler still gets a backup", async () => {
    const taskFault = first(1, (launch) => partitionOf(launch) === 0, "hang");
    const { result, ms } = await new Cloud({ driverMs: 10_000, taskMs: () => 4000, taskFault }).run(
      `return sc.range(0, 9, 1, 4).count();`,
    );
    expect(result).toBe(9);
    expect(ms).toBeLessThan(20_000);
  });

  test("ends a run that gets nowhere, or never ends", async () => {
    const stuck = await new Cloud({ driverMs: 10_000 }).run(`await new Promise(() => {});`);
    expect(stuck).toMatchObject({ drivers: 3, message: expect.stringMatching(/3 drivers in a row ran out of time/) });
    const endless = new Cloud({ driverMs: 10_000, taskMs: () => 100_000 });
    const status = await endless.create(TOTAL);
    await endless.store.put(endless.paths.status, Buffer.from(JSON.stringify({ ...status, handOvers: 197 })));
    expect(await endless.finish()).toMatchObject({
      drivers: 4,
      message: expect.stringMatching(/outlasted 200 drivers/),
    });
  });
});

describe("a killed driver's successor", () => {
  test("gets the same actions, errors, listings, seeds, accumulators and sc.once, with no task run again", async () => {
    const cloud = new Cloud();
    await cloud.store.put("s3://data/in/a", Buffer.from("a\n"));
    const { result } = await cloud.run(`
      const seen = sc.accumulator(0);
      const lines = sc.textFile("s3://data/in");
      const found = [
        await sc.once("time", () => Math.random()),
        await lines.map((line) => (seen.add(1), line)).collect(),
        await sc.range(0, 1000, 1, 1).sample(false, 0.01).collect(),
        await lines.sum().catch((error) => error.name),
        seen.value,
      ];
      globalThis.cloud.notes.push(found);
      await globalThis.cloud.store.put("s3://data/in/b", Buffer.from("b\\n"));
      ${DIE}
      return lines.count();`);
    expect(cloud.notes).toEqual([cloud.notes[0], cloud.notes[0]]);
    expect([result, cloud.notes[0].slice(3), cloud.fleet.launches.length]).toEqual([1, ["UsageError", 1], 4]);
  });

  test("finishes a save, whichever request the kill came before", async () => {
    const bundle = await bundleOf(SAVE);
    let killAt = 0;
    for (let drivers = 2; drivers > 1; killAt++) {
      let calls = 0;
      const storeFault = ({ driver, uri }) =>
        void (driver && uri.startsWith("s3://data") && calls++ === killAt && driver.kill());
      const cloud = new Cloud({ storeFault });
      await cloud.store.put("s3://data/out/part-00009", Buffer.from("old\n"));
      ({ drivers } = await cloud.run(bundle));
      expect([Object.values(cloud.filesIn("s3://data/out")), cloud.store.uploads.size]).toEqual([SAVED, 0]);
      expect(cloud.fleet.launches).toHaveLength(4);
    }
    expect(killAt).toBeGreaterThan(10);
  });

  test("does not adopt a loser whose part has been dropped", async () => {
    // The last partition's first attempt ends just after its backup, while another partition keeps the save open.
    const durations = [100, 100, 20_000, 5450, 20_000, 100];
    const cloud = new Cloud({ taskMs: () => durations.shift() ?? 1000 });
    cloud.options.storeFault = ({ method, driver }) => {
      if (method === "discard" && driver?.number === 0) cloud.clock.after(0, () => driver.kill());
    };
    expect(await cloud.run(SAVE)).toMatchObject({ state: "succeeded", drivers: 2 });
    expect(Object.values(cloud.filesIn("s3://data/out"))).toEqual(SAVED);
  });

  test("gets an error's code again", async () => {
    const { result } = await new Cloud().run(`
      const fail = () => Promise.reject(Object.assign(new Error("no"), { code: "ENOENT", retry() {} }));
      const code = await sc.once("read", fail).catch((error) => error.code);
      ${DIE}
      return code;`);
    expect(result).toBe("ENOENT");
  });

  test("of another build leaves the run to the build that began it", async () => {
    const cloud = new Cloud();
    await cloud.create(`${DIE} ${TOTAL}`);
    await cloud.clock.run(cloud.startDriver().ended);
    const request = await cloud.store.get(cloud.paths.request);
    await cloud.store.put(cloud.paths.request, encodeValue({ ...decodeValue(request), version: "0.0.1" }));
    expect(await cloud.finish()).toMatchObject({ state: "paused", message: expect.stringMatching(/Mayfly 0\.0\.1/) });
    await cloud.store.put(cloud.paths.request, request);
    expect((await cloud.resume()).result).toBe(4950);
  });

  test("pauses the run if the journal is damaged", async () => {
    const isJournalRead = ({ method, uri }) => method === "get" && uri.includes("/journal/");
    const cloud = new Cloud({ storeFault: first(1, isJournalRead, "corrupt") });
    const ending = await cloud.run(`await sc.once("a", () => 1); ${DIE}`);
    expect(ending).toMatchObject({ state: "paused", message: expect.stringMatching(/journal\/0+ is damaged/) });
  });
});

describe("a replay", () => {
  test.for([
    ["captures another value", `const n = ${NTH}; await sc.range(0, 9).map((x) => x + n).sum();`],
    ["has other records", `await sc.parallelize([${NTH}]).sum();`],
    ["broadcasts another value", `const b = sc.broadcast(${NTH}); await sc.range(0, 9).map(() => b.value).sum();`],
    ["saves elsewhere", `await sc.range(0, 9).saveAsTextFile("s3://data/" + ${NTH});`],
    ["calls another action", `await sc.range(0, 9)[${NTH} > 1 ? "sum" : "count"]();`],
    ["ends early", `if (${NTH} > 1) return; await sc.range(0, 9).count();`],
  ])("that %s pauses the run, names sc.once and launches nothing", async ([, body]) => {
    const cloud = new Cloud();
    const { state, message, ms } = await cloud.run(`${body} ${DIE}`);
    expect({ state, message }).toEqual({
      state: "paused",
      message: expect.stringMatching(/took another path.*sc\.once.*\n.*To try again: mayfly resume run/),
    });
    expect(cloud.fleet.launches.filter(({ driver }) => driver > 0)).toEqual([]);
    expect(ms).toBeLessThan(25_000);
  });

  test.for([
    ["takes another path", "await sc.range(0, 5).count();", /took another path/],
    ["throws", `throw new TypeError("no token");`, /^TypeError: no token\n.*paused/],
    ["returns", "return 0;", /took another path/],
  ])("that %s leaves all the work to a later resume", async ([, mishap, message]) => {
    const cloud = new Cloud();
    const body = `const first = await sc.range(0, 9, 1, 1).count();
      if (${NTH} === 2) { ${mishap} }
      const second = await ${SUMS}.values().sum();
      ${DIE}
      return first + second;`;
    expect(await cloud.run(body)).toMatchObject({ state: "paused", message: expect.stringMatching(message) });
    expect([(await cloud.resume()).result, cloud.fleet.launches.length]).toEqual([4959, 7]);
  });

  test("that has caught up fails as any run does", async () => {
    const ending = await new Cloud().run(`await sc.range(0, 9).count(); ${DIE} throw new Error("no");`);
    expect(ending).toMatchObject({ state: "failed", message: "Error: no" });
  });

  test("is kept on its path by sc.once", async () => {
    const body = `const n = await sc.once("n", () => ${NTH}); const sum = await sc.range(0, 9).map(() => n).sum();`;
    expect(await new Cloud().run(`${body} ${DIE} return sum;`)).toMatchObject({ result: 9, drivers: 2 });
  });

  test("sees actions that raced end in the order that they did", async () => {
    const cloud = new Cloud({ taskMs: (launch) => (cloud.fleet.launches[0] === launch ? 3000 : 100) });
    const { result } = await cloud.run(`
      const order = [];
      await Promise.all([1, 2].map(async (n) => order.push(await sc.range(0, n, 1, 1).count())));
      ${DIE}
      return order;`);
    expect(result).toEqual([2, 1]);
  });

  test("waits for a branch that is slow in its own code", async () => {
    const { result } = await new Cloud().run(`
      const { clock } = globalThis.cloud;
      const slow = async () => (await clock.sleep(10_000), sc.range(0, 1).count());
      const quick = async () => (${NTH} === 1 && (await clock.sleep(13_000)), await globalThis.cloud.killFirstDriver(), sc.range(0, 2).count());
      return Promise.all([slow(), quick()]);`);
    expect(result).toEqual([1, 2]);
  });
});

describe("the lease", () => {
  test("keeps a second driver off a run", async () => {
    const cloud = new Cloud({ taskMs: () => 30_000 });
    await cloud.create(TOTAL);
    const ends = await cloud.clock.run(Promise.all([cloud.startDriver().ended, cloud.startDriver().ended]));
    expect(ends.map(({ status }) => status.state).sort()).toEqual(["running", "succeeded"]);
    expect([ends.some((end) => end.needsSuccessor), cloud.fleet.launches.length]).toEqual([false, 6]);
  });

  test("of a dead driver is waited out", async () => {
    const { ms, drivers } = await new Cloud().run(DIE);
    expect([drivers, Math.floor(ms / 1000)]).toEqual([2, 15]);
  });

  test("that a stalled driver has lost keeps it from changing anything", async () => {
    const cloud = new Cloud();
    const stall = ({ method, driver }) => void (method === "commit" && driver.number === 0 && driver.freeze(60_000));
    cloud.options.storeFault = stall;
    await cloud.create(`${SAVE} await sc.range(0, 1).saveAsTextFile("s3://data/next");`);
    const stalled = cloud.startDriver();
    await cloud.pass(20_000);
    expect(await cloud.finish()).toMatchObject({ state: "succeeded" });
    const before = new Map(cloud.store.objects);
    expect(await cloud.clock.run(stalled.ended)).toMatchObject({
      status: { state: "succeeded" },
      needsSuccessor: false,
    });
    expect(cloud.store.objects).toEqual(before);
  });

  test("grows for a job whose own code keeps the driver busy, so that drivers stop displacing each other", async () => {
    const cloud = new Cloud({
      onDriver: (driver) => cloud.clock.after(1000, () => driver.freeze(40_000)),
      taskMs: () => 3000,
    });
    await cloud.create(TOTAL);
    const stop = cloud.clock.every(16_000, () => cloud.startDriver());
    await cloud.pass(150_000);
    stop();
    expect(await cloud.status()).toMatchObject({ state: "succeeded" });
  });
});
