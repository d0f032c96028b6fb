import { expect, test } from "vitest";
import { ClosureError } from "../../common/errors.ts";
import { load } from "./support.ts";

const REFUSED = [
  [
    `const pending = new Promise(() => {});\nexport default () => pending;`,
    /`pending` \(job.ts:2\), which is a promise.*Await/,
  ],
  [
    `const app = { db: [new WeakMap()] }; const helper = () => app;\nexport default () => helper();`,
    /`app.db\[0\]` \(job.ts:1\), which is an instance of WeakMap.*perWorker/,
  ],
  [
    `import { Socket } from "node:net"; const socket = new Socket(); export default () => socket;`,
    /`socket`.*instance of Socket/,
  ],
  [
    `import { createHash } from "node:crypto"; const hash = createHash("md5"); export default () => hash;`,
    /`hash`.*instance of Hash/,
  ],
  [`const timer = setTimeout(() => {}); export default () => timer;`, /`timer`.*Timeout/],
  [
    `import { S3Client } from "@aws-sdk/client-s3"; const s3 = new S3Client({}); export default () => s3;`,
    /`s3`.*a client.*perWorker/,
  ],
  [
    `import { LRUCache } from "lru-cache"; const cache = new LRUCache({ max: 1 }); export default () => cache;`,
    /`cache`.*private member.*perWorker/,
  ],
  [`const ids = (function* () {})(); export default () => ids;`, /`ids`.*Generator/],
  [`const items = new Set().values(); export default () => items;`, /`items`.*Set Iterator/],
  [`const spy = new Proxy({}, {}); export default () => spy;`, /`spy`.*Proxy/],
  [
    `const shared = new Int32Array(new SharedArrayBuffer(4)); export default () => shared;`,
    /`shared`.*SharedArrayBuffer/,
  ],
  [
    `class V { #n = 1; get n() { return this.#n; } } class W extends V {} const vault = new W(); export default () => vault.n;`,
    /`vault`.*#n/,
  ],
  [
    `class A { p = Promise.resolve(); f() { return () => this.k; } } export default new A().f();`,
    /`this.p` \(job.ts:1\)/,
  ],
  [`class A { f() {} } class B extends A { f() { return () => super.f(); } } export default new B().f();`, /super/],
  [`function f() { return () => arguments[0]; } export default f(1);`, /`arguments`.*rest parameter/],
  [`const { compare } = new Intl.Collator(); export default () => compare;`, /`compare`.*native function/],
  [
    `globalThis.mayflyTestSetting = 1; export default () => globalThis.mayflyTestSetting;`,
    /mayflyTestSetting, a global that the job has set/,
  ],
  [
    `export default () => { process.env.MAYFLY_TEST_SETTING = "1"; };`,
    /`process`.*set process.env.MAYFLY_TEST_SETTING/,
  ],
  [
    `import { perWorker } from "mayfly"; const p = Promise.resolve(); const get = perWorker(() => p); export default () => get();`,
    /perWorker.*`p`/,
  ],
];

test.each(REFUSED)("refuses %s", async (source, message) => {
  const { main, capture } = await load(source);
  expect(() => capture(main)).toThrow(ClosureError);
  expect(() => capture(main)).toThrow(message);
});

const CHANGED = [
  ["total", `let total = 0; export default () => { total += 1; };`],
  ["found", `const found = []; export default () => found.push(1);`],
  ["found", `const found = []; export default () => { found.name = 1; };`],
  [
    "seen",
    `const seen = { by: new Map([[1, new Set()]]) }; const note = () => seen.by.get(1).add(1); export default () => note();`,
  ],
  ["counts", `const counts = new Int32Array(4); export default () => counts[1]++;`],
  ["day", `const day = new Date(0); export default () => day.setFullYear(2000);`],
  ["Ids", `class Ids { static next = 0; } export default () => Ids.next++;`],
  ["Ids", `class Ids { static #next = 0; static take() { return this.#next++; } } export default () => Ids.take();`],
  ["this", `class A { n = 0; f() { return () => this.n++; } } export default new A().f();`],
  ["calls", `import { memoize } from "lodash-es"; let calls = 0; export default memoize(() => calls++);`],
  ["a method's own object or a bound argument", `const found = []; export default found.push.bind(found, 1);`],
];

test.each(CHANGED)("notices a change to %s in %s", async (name, source) => {
  const { main, run } = await load(source);
  await expect(run(main)).rejects.toThrow(new RegExp(`A task changed \`?${name}.*accumulator`));
});

test("notices a change to the date inside a package's object, but not to its cache", async () => {
  const { main, run } = await load({
    "job.ts": `import { Day } from "day"; const start = new Day(); export default [() => start.show(), () => start.next()];`,
    "node_modules/day/index.js": `exports.Day = class { date = new Date(0); show() { return (this.text ??= this.date.toJSON()); } next() { this.date.setUTCDate(2); } };`,
  });
  expect(await run(main[0])).toMatch(/^1970/);
  await expect(run(main[1])).rejects.toThrow("A task changed `start`");
});

test("names a variable as the user wrote it, though the bundler renamed it", async () => {
  const { main, capture, run } = await load({
    "job.ts": `import * as other from "./lib/other.ts";\nconst pending = Promise.resolve();\nlet total = 0;\nexport default [() => pending, () => total++, () => other.pending, other.count];`,
    "lib/other.ts": `export const pending = Promise.resolve();\nlet total = 0;\nexport const count = () => total++;`,
  });
  expect(() => capture(main[0])).toThrow("`pending` (job.ts:4)");
  expect(() => capture(main[2])).toThrow("pending` (job.ts:4)");
  await expect(run(main[1])).rejects.toThrow("`total` (job.ts:4)");
  await expect(run(main[3])).rejects.toThrow("`total` (lib/other.ts:3)");
});

test("a variable that is not yet set is an error, as it would be on arrays", async () => {
  const { main, run } = await load(
    `export default async (run) => {\nconst result = await run(() => later);\nconst later = [1];\nreturn result; };`,
  );
  await expect(main(run)).rejects.toThrow(/later/);
});

test("a task's stack leads to the user's file and line", async () => {
  const { main, run, driver } = await load({
    "job.ts": `import { times } from "lodash-es";\nimport { Checker } from "./checker.ts";\nexport default [\n(x) => x.a.b,\n(x) => x.a.b,\n() =>\n times(1, () => new Checker().check())];`,
    "checker.ts": `type Unused = 1;\nexport class Checker {\n static limit = [\n1];\n check() {\n throw new Error("no"); } }`,
  });
  const stackOf = (fn) => run(fn, {}).catch((error) => error.stack);
  expect(driver.locate(await stackOf(main[0]))).toBe("job.ts:4");
  expect(driver.locate(await stackOf(main[1]))).toBe("job.ts:5");
  expect(driver.mapStack(await stackOf(main[2]))).toMatch(/checker.ts:6:8.*job.ts:7.*lodash-es\/times.js/s);
});
