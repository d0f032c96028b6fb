import { expect, test } from "vitest";
import { ROOT, run, runBody } from "../support/run.ts";
import { newUser } from "./support.ts";

const JOB = "test/cli/jobs/to-json.ts";
const LINK = "https://example.com/a?b=1";
const JSON_VALUE = {
  day: "2027-01-02T03:04:05.000+09:00",
  price: { key: "price", cents: "5" },
  orders: [{ total: "0.3" }],
  byLink: [[LINK, ["7", "1970-01-01T00:00:00.000Z"]]],
  twins: [LINK, LINK],
  literal: "hidden",
  error: "refused",
};

test("a printed result honours toJSON, also when it is asked for again", async () => {
  const { mayfly } = newUser();
  expect(JSON.parse((await mayfly("run", ROOT + JOB, "--run-id", "json")).stdout)).toEqual(JSON_VALUE);
  expect(JSON.parse((await mayfly("resume", "json")).stdout)).toEqual(JSON_VALUE);
});

test("runJob gives the same, but keeps the built-in types", async () => {
  expect(await run(JOB)).toEqual({ ...JSON_VALUE, byLink: new Map([[LINK, new Set(["7", new Date(0)])]]) });
});

test("a result keeps its cycles and shared objects", async () => {
  const [loop, a, b] = await runBody(`const loop = {}; loop.self = loop;
    const shared = { link: new URL("${LINK}") };
    return [loop, shared, shared];`);
  expect([loop.self === loop, a === b, a]).toEqual([true, true, { link: LINK }]);
});

test("a toJSON that throws fails the run", async () => {
  await expect(runBody(`return [{ toJSON() { throw new Error("no form"); } }];`)).rejects.toThrow("no form");
});
