import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { copyValue, decodeValue, encodeValue } from "../../codec/codec.ts";
import { KeyMap } from "../../codec/key-map.ts";
import { anyValue } from "../support/arbitraries.ts";

class Point {
  x = 1;
}
class Bag extends Map {
  label = "bag";
}
const prototypes = { Point: Point.prototype, Bag: Bag.prototype };
const classes = {
  nameOf: (prototype) => Object.keys(prototypes).find((name) => prototypes[name] === prototype),
  prototypeOf: (name) => prototypes[name],
};

const holeAndName = Object.assign([1, 2, 3], { name: "x" });
delete holeAndName[1];

describe("values keep their exact form", () => {
  test("random values do, and equal values give equal bytes", () => {
    fc.assert(
      fc.property(anyValue, (value) => {
        const bytes = encodeValue(value);
        deepStrictEqual(decodeValue(bytes), value);
        expect(Buffer.compare(encodeValue(value), bytes)).toBe(0);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  test("ASCII of any length does, with one other character anywhere in it, at an odd or an even offset", () => {
    const run = fc.oneof(fc.nat(60), fc.constantFrom(40_000, 70_000, 600_000)).map((length) => "x".repeat(length));
    const other = fc.constantFrom("", "\x80", "é", "中", "😀", "\ud800");
    fc.assert(
      fc.property(fc.constantFrom("", "a"), run, other, run, (shift, before, character, after) => {
        const value = [shift, before + character + after, 7];
        deepStrictEqual(copyValue(value), value);
      }),
      { seed: 1, numRuns: 600 },
    );
  });

  test.each([
    ["negative zero in an array of numbers", [1, -0]],
    ["a lone surrogate", `${"x".repeat(70_000)}\ud800`],
    ["a long string beyond ASCII", "é😀".repeat(40_000)],
    ["a regex match", /(?<year>\d+)-/.exec("in 2027-01")],
    ["an array with as many holes as names", holeAndName],
    ["a property named __proto__", Array.from({ length: 20 }, () => JSON.parse('{"__proto__":1,"a\\"}":2}'))],
    ["a dictionary", Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`k${i}`, i]))],
    ["a map of arrays", new Map([[[1, 2], [[3]]]])],
    ["views", [Buffer.from("ab"), new DataView(new ArrayBuffer(3)), new Float64Array([1, 2, 3]).subarray(1)]],
    ["a regex, an array buffer and boxed values", [/a/giu, new ArrayBuffer(4), Object(1n), Object("s")]],
    ["an error with a cause", Object.assign(new RangeError("no", { cause: [1] }), { code: 7 })],
    ["instances", [new Point(), new Bag([[1, new Point()]])]],
    ["a map that matches by value", new KeyMap([[[1], 2]])],
  ])("%s does", (_, value) => {
    deepStrictEqual(copyValue(value, classes), value);
  });

  test("shared objects stay shared, and cycles stay cycles", () => {
    const many = Array.from({ length: 40 }, () => new Point());
    const value: Record<string, unknown> = { many, again: many[30], set: new Set([many[0]]) };
    value.self = value;
    const copy = copyValue(value, classes);
    expect(copy.self).toBe(copy);
    expect(copy.again).toBe(copy.many[30]);
    expect(copy.set.has(copy.many[0])).toBe(true);
    expect(copy.again).toBeInstanceOf(Point);
  });
});

test.each([
  [{ run() {} }, /a function/],
  [[Symbol("s")], /a symbol/],
  [{ later: Promise.resolve() }, /a promise.*Await/],
  [new URL("http://localhost"), /instance of URL/],
  [new WeakMap(), /instance of WeakMap/],
  [Object.defineProperty(new Point(), "hidden", { value: 1 }), /hidden/],
  [Array.from({ length: 2000 }).reduce((inner) => [inner], []), /nested more than 1000/],
])("what cannot be stored is refused (%#)", (value, message) => {
  expect(() => encodeValue(value, classes)).toThrow(message);
});
