import fc from "fast-check";
import { PreciseDate } from "../../codec/precise-date.ts";
import { PreciseDecimal } from "../../codec/precise-decimal.ts";

const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom("a", "b", "\uffff", "😀", "\ufeff"), maxLength: 80, size: "max" }),
  fc.constantFrom("", "a", "b"),
);
const exact = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
/** The form in which a decimal with a fraction is read. */
export function decimalAsRead(text) {
  const long = new PreciseDecimal(text);
  const whole = Number.isInteger(+text) ? BigInt(+text) : +text;
  return [+text, whole].every((form) => new PreciseDecimal(form).digits === long.digits) ? +text : long;
}
const decimal = (digits, scale) =>
  fc.bigInt(1n - 10n ** digits, 10n ** digits - 1n).map((unscaled) => {
    const padded = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
    return decimalAsRead(`${unscaled < 0n ? "-" : ""}${padded.slice(0, -scale)}.${padded.slice(-scale)}`);
  });
const recent = fc.date({ min: new Date("1700-01-01"), max: new Date("2200-01-01"), noInvalidDate: true });
const finer = (...endings) =>
  fc.oneof(
    recent,
    fc
      .tuple(recent, fc.constantFrom(...endings))
      .map(([date, end]) => new PreciseDate(date.toISOString().replace("Z", end))),
  );

/** The values of each type, in the form that they are read back in. */
export const VALUES = {
  boolean: fc.boolean(),
  int8: fc.integer({ min: -128, max: 127 }),
  int16: fc.integer({ min: -32768, max: 32767 }),
  int32: fc.integer(),
  int64: fc.oneof(fc.integer({ min: -3, max: 3 }), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(exact)),
  uint8: fc.nat(255),
  uint16: fc.nat(65_535),
  uint32: fc.integer({ min: 0, max: 2 ** 32 - 1 }),
  uint64: fc.bigInt(0n, 2n ** 64n - 1n).map(exact),
  bigint: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  float: fc.float(),
  double: fc.oneof(fc.double(), fc.constantFrom(0, -0, NaN, 1)),
  string: text,
  binary: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  uuid: fc.uuid(),
  date: fc.integer({ min: -700_000, max: 2_000_000 }).map((days) => new Date(days * 86_400_000)),
  time: fc.constantFrom("00:00:00", "12:34:56.789", "23:59:59.999999"),
  timestamp: fc.date({ noInvalidDate: true }),
  "timestamp(us)": finer("001Z", "999Z"),
  "timestamp(ns)": finer("001Z", "000001Z", "999999Z"),
  "decimal(9,2)": decimal(9n, 2),
  "decimal(18,18)": decimal(18n, 18),
  "decimal(38,10)": decimal(38n, 10),
};

const leaf = fc.constantFrom(...Object.keys(VALUES));
const name = fc.constantFrom("a", "b", "a.b", "list", "key", "constructor", "__proto__", 'é "x"');
const struct = (type) =>
  fc
    .uniqueArray(fc.tuple(name, type), { selector: ([key]) => key, minLength: 1, maxLength: 4 })
    .map(Object.fromEntries);

const { type } = fc.letrec((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: leaf, weight: 3 },
    fc.tuple(fc.constant("list"), tie("type")),
    fc.tuple(fc.constant("map"), fc.constantFrom("string", "int64"), tie("type")),
    struct(tie("type")),
  ),
}));

const nullable = (type) => fc.option(valuesOf(type), { freq: 4 });

function valuesOf(type) {
  if (typeof type === "string") return VALUES[type];
  if (!Array.isArray(type))
    return fc
      .tuple(...Object.entries(type).map(([name, field]) => fc.tuple(fc.constant(name), nullable(field))))
      .map(Object.fromEntries);
  if (type[0] === "list") return fc.array(nullable(type[1]), { maxLength: 4 });
  return fc.array(fc.tuple(VALUES[type[1]], nullable(type[2])), { maxLength: 3 }).map((entries) => new Map(entries));
}

/** A schema of any types and nesting, and rows that fit it. */
export const anyTable = struct(type).chain((schema) =>
  fc.record({ schema: fc.constant(schema), rows: fc.array(valuesOf(schema), { maxLength: 40, size: "max" }) }),
);
