import fc from "fast-check";
import { expect, test } from "vitest";
import { FastNumber, fastParseFloat, fastParseInt } from "../../executor/built-ins/numbers.ts";
import { fastSplit } from "../../executor/built-ins/split.ts";

test("the workers' split gives what JavaScript's own gives", () => {
  const unit = fc.constantFrom(..."aa,, é😀\ud83d");
  const subject = fc.oneof(
    { weight: 9, arbitrary: fc.string({ unit, size: "medium" }) },
    fc.constantFrom(1.5, ["a", 2]),
  );
  const separator = fc.oneof(
    { weight: 5, arbitrary: fc.string({ unit, maxLength: 2 }) },
    fc.constantFrom(undefined, null, 5, /(,)/),
  );
  const limit = fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, fc.constantFrom(0, 2, -1, null));
  fc.assert(
    fc.property(subject, separator, limit, (text, ...args) => {
      expect(fastSplit.apply(text, args)).toStrictEqual(String.prototype.split.apply(text, args));
    }),
    { seed: 1, numRuns: 5000 },
  );
  expect(() => fastSplit.call(null, ",")).toThrow(TypeError);
  expect([fastSplit.name, fastSplit.length]).toEqual(["split", 2]);
});

test("the workers' Number, parseFloat and parseInt give what JavaScript's own give", () => {
  const subject = fc.oneof(
    { weight: 9, arbitrary: fc.stringMatching(/^-?\d{0,17}(\.\d{0,17})?$/) },
    { weight: 5, arbitrary: fc.string({ unit: fc.constantFrom(..."00199..-+ex /:_٣"), maxLength: 6 }) },
    fc.constantFrom("-0", "-0.0", "-0.5", "0.9999999999999", 1.5, 1e21, 2n, null, undefined, true, ["7"], new Date(5)),
  );
  fc.assert(
    fc.property(subject, fc.constantFrom(undefined, 10, 0, 1, 2, 16, "10"), (text, radix) => {
      const ours = [FastNumber(text), fastParseFloat(text), fastParseInt(text, radix)];
      expect(ours).toStrictEqual([Number(text), parseFloat(text), parseInt(text, radix)]);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});
