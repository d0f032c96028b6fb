import * as crypto from "node:crypto";
import { posix } from "node:path";
import { env } from "node:process";
import { gunzipSync, gzipSync } from "node:zlib";

/** Runs `use` while `object[key]` is `value`. */
async function setting(object, key, value, use) {
  const before = Object.getOwnPropertyDescriptor(object, key);
  object[key] = value;
  try {
    return await use();
  } finally {
    if (before) Object.defineProperty(object, key, before);
    else delete object[key];
  }
}
const withRate = (use) => setting(process.env, "CASE_RATE", "7", use);

export const processCases = (sc, { three, inTask }) => [
  {
    name: "Node's modules",
    run: () =>
      inTask(() => [
        crypto.createHash("md5").update("abc").digest("hex").slice(0, 4),
        posix.join("a", "b"),
        `${gunzipSync(gzipSync("z"))}`,
      ]),
    is: ["9001", "a/b", "z"],
  },
  {
    name: "Number, in all its roles",
    run: () =>
      inTask(() => {
        class Cents extends Number {}
        return [
          [Number(), Number("-1.50"), Number(2n), new Cents("7") + 1, Number.MAX_SAFE_INTEGER, Number.length],
          [new Number("1") instanceof Number, new Cents(1) instanceof Cents, (5).constructor === Number],
          [Number.name, Number.parseInt === parseInt, Object.keys(Number), Object.keys(Number.prototype)],
        ];
      }),
    is: [
      [0, -1.5, 2, 8, 2 ** 53 - 1, 1],
      [true, true, true],
      ["Number", true, [], []],
    ],
  },
  {
    name: "an environment variable that the job set",
    run: () => withRate(() => inTask(() => process.env.CASE_RATE)),
    is: "7",
  },
  {
    name: "an environment variable by a computed name",
    run: () => withRate(() => inTask(() => ["RATE"].map((name) => process.env[`CASE_${name}`]))),
    is: ["7"],
  },
  {
    name: "an environment variable by destructuring",
    run: () =>
      withRate(() =>
        inTask(() => {
          const { CASE_RATE } = process.env;
          return CASE_RATE;
        }),
      ),
    is: "7",
  },
  {
    name: "an environment variable through node:process",
    run: () => withRate(() => inTask(() => env.CASE_RATE)),
    is: "7",
  },
  {
    name: "the environment is put back",
    run: () =>
      three()
        .map(() => "CASE_RATE" in process.env)
        .collect(),
    is: [false, false, false],
  },
  {
    name: "an environment variable changed between transformations",
    run() {
      const before = three().map(() => process.env.CASE_RATE);
      return withRate(() => before.map((x) => [x, process.env.CASE_RATE]).collect());
    },
    fails: /process.env was changed between two transformations/,
  },
  {
    name: "the time zone",
    run: () => setting(process.env, "TZ", "Asia/Tokyo", () => inTask(() => new Date(0).getHours())),
    is: 9,
  },
  {
    name: "the time zone is put back",
    run: () =>
      three()
        .map(() => new Date(0).getHours())
        .distinct()
        .collect(),
    is: [new Date(0).getHours()],
  },
  {
    name: "a global by its bare name",
    run: () => setting(globalThis, "caseRate", 7, () => inTask(() => caseRate)),
    is: 7,
  },
  {
    name: "a global through globalThis",
    run: () => setting(globalThis, "caseRate", 7, () => inTask(() => globalThis.caseRate)),
    fails: /`globalThis` \(.*process.ts:\d+\).*caseRate.*constant/,
  },
  {
    name: "a global through an alias",
    run() {
      const scope = globalThis;
      return setting(scope, "caseRate", 7, () => inTask(() => scope.caseRate));
    },
    fails: /`scope`.*caseRate/,
  },
  {
    name: "a global by a computed name",
    run: () => setting(globalThis, "caseRate", 7, () => inTask(() => globalThis[["case", "Rate"].join("")])),
    fails: /caseRate/,
  },
  {
    name: "counting in a global",
    run: () =>
      three().foreach((x) => {
        globalThis.caseTotal = (globalThis.caseTotal ?? 0) + x;
      }),
    fails: /caseTotal.*accumulator/,
  },
  {
    name: "a method added to a built-in",
    run: () =>
      setting(
        BigInt.prototype,
        "toJSON",
        function () {
          return `${this}n`;
        },
        () => inTask(() => JSON.stringify([1n])),
      ),
    is: '["1n"]',
  },
  ...Object.entries({
    Float64Array: [Float64Array.prototype, () => Float64Array.of(1)],
    "all typed arrays": [Object.getPrototypeOf(Int8Array.prototype), () => Int8Array.of(1)],
    Buffer: [Buffer.prototype, () => Buffer.of(1)],
    URL: [URL.prototype, () => new URL("file:///a")],
    TypeError: [TypeError.prototype, () => new TypeError("a")],
  }).map(([name, [prototype, make]]) => ({
    name: `toJSON set for ${name}`,
    run: () =>
      setting(
        prototype,
        "toJSON",
        () => 7,
        () => inTask(() => JSON.stringify(make())),
      ),
    is: "7",
  })),
  {
    name: "a built-in method wrapped",
    run() {
      const { toJSON } = Date.prototype;
      return setting(
        Date.prototype,
        "toJSON",
        function () {
          return toJSON.call(this).slice(0, 4);
        },
        () =>
          three()
            .map(() => JSON.stringify(new Date(0)))
            .map((text) => text + new Date(0).toJSON())
            .first(),
      );
    },
    is: '"1970"1970',
  },
  {
    name: "built-ins are put back",
    run: () =>
      three()
        .map(() => [new Date(0).toJSON().length, "toJSON" in BigInt.prototype])
        .distinct()
        .collect(),
    is: [[24, false]],
  },
];
