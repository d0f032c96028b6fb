import { expect, test, vi } from "vitest";
import { Broadcast } from "../../closure/broadcast.ts";
import { ReadTracker } from "../../closure/restore/read-tracker.ts";
import { NO_CLASSES } from "../../codec/classes.ts";
import { encodeValue } from "../../codec/codec.ts";
import { load } from "./support.ts";

const SIZE = 20_000;
const rows = (make = (id) => ({ id })) => Array.from({ length: SIZE }, (_, id) => make(id));

/** Vitest compares two Sets of objects in quadratic time. */
const isEqual = (a, b) => Buffer.compare(encodeValue(a), encodeValue(b)) === 0;

/** How to hold some rows, and how to get one back. */
const COLLECTIONS = [
  ["a Map", (all) => new Map(all.entries()), (map, i) => map.get(i)],
  ["an array", (all) => all, (array, i) => array[i]],
  ["an object", (all) => ({ ...all }), (object, i) => object[i]],
  ["an array in an object", (all) => ({ all }), ({ all }, i) => all[i]],
];

function track(value) {
  const holder = { value };
  const giveUp = vi.fn();
  return { holder, giveUp, tracker: new ReadTracker(holder, { classes: NO_CLASSES, mayUseProxies: true, giveUp }) };
}

test.each(COLLECTIONS)("of %s, only the rows that a task read are compared", (_, hold, at) => {
  const looked = new Set();
  const spy = (id) => new Proxy({ id }, { ownKeys: (row) => (looked.add(id), Reflect.ownKeys(row)) });
  const { holder, tracker, giveUp } = track(hold(rows(spy)));
  expect([at(holder.value, 7).id, tracker.isIntact, [...looked]]).toEqual([7, true, [7]]);
  tracker.startTask();
  at(holder.value, 8).id = 0;
  expect([tracker.isIntact, giveUp.mock.calls.length]).toEqual([false, 0]);
});

const CHANGES = [
  ["sets an entry", () => new Map(rows().entries()), (map) => map.set(1, 1)],
  ["changes a row that it iterated to", () => new Map(rows().entries()), (map) => map.values().next().value.id++],
  ["changes a row of a Set", () => new Set(rows()), (set) => [...set][5].id++],
  ["adds to a Set", () => new Set(rows(String)), (set) => set.add("new")],
  ["changes a row", rows, (array) => array[3].id++],
  ["changes a row after reading all", rows, (array) => array.map((row) => row).at(-1).id++],
  ["sorts", () => rows(Number), (array) => array.sort((a, b) => b - a)],
  ["deletes a property", () => ({ ...rows() }), (object) => delete object[3]],
  ["changes a row among the values", () => ({ ...rows() }), (object) => Object.values(object)[9].id++],
];

test.each(CHANGES)("a warm worker notices a task that %s in a broadcast", async (_, make, change) => {
  const { main, driver, capture, open } = await load("export default (table) => () => table.value;");
  const closure = capture(main(new Broadcast(make(), driver)));
  const inTask = (use) => {
    const { task, values } = open(closure);
    const result = use(values[0]());
    task.assertUnchanged();
    return result;
  };
  // Each comparison then seems slow, so the worker goes over to tracking reads.
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 10));
  const first = inTask((table) => table);
  inTask(() => {});
  expect(() => inTask(change)).toThrow("A task changed `table`");
  clock.mockRestore();
  expect(inTask((table) => [table === first, isEqual(table, make())])).toEqual([false, true]);
});

test.each([...COLLECTIONS, ["a Set", (all) => new Set(all)]])("%s travels as a broadcast does", async (_, hold) => {
  const { main, driver, capture, run } = await load("export default (table) => (use) => use(table);");
  const table = hold(rows());
  const sizeOf = ({ attachments }) => attachments.reduce((sum, { bytes }) => sum + bytes.length, 0);
  expect(sizeOf(capture(main(table)))).toBeLessThan(1.01 * sizeOf(capture(main(new Broadcast(table, driver)))));
  expect(await run(main(table), (copy) => isEqual(copy, table))).toBe(true);
  await expect(run(main(table), (copy) => (copy.extra = 1))).rejects.toThrow("A task changed `table`");
});

test("a table's rows are the same objects as those captured alone, in any order", async () => {
  const { main, capture, open } =
    await load(`export default (rows) => { const row = rows[5], byId = new Map(rows.entries());
    return { table: () => rows[5], alone: () => row, both: () => rows.includes(row) && row, index: () => byId.get(5) }; };`);
  for (const names of [
    ["table", "alone"],
    ["alone", "table"],
    ["both", "table"],
    ["table", "index"],
    ["table", "table"],
  ]) {
    const functions = main(rows());
    const [a, b] = open(...names.map((name) => capture(functions[name]))).values.map((get) => get());
    expect([names, a, a === b]).toEqual([names, { id: 5 }, true]);
  }
});

test("each function has a table and its rows as they were when it was copied", async () => {
  const { main, capture, open } = await load("export default (value) => () => value;");
  const table = rows();
  const before = capture(main(table));
  table[5].id = -1;
  const [old, row, changed] = open(before, capture(main(table[5])), capture(main(table))).values.map((get) => get());
  expect([old[5].id, row.id, changed[5].id]).toEqual([5, -1, -1]);
});

test("large data that a record could not hold is still copied exactly", async () => {
  const { main, run } = await load(`const rows = Array.from({ length: ${SIZE} }, (_, id) => ({ id }));
    Object.freeze(rows[1]); rows[2].get = () => 2; export default () => [Object.isFrozen(rows[1]), rows[2].get()];`);
  expect(await run(main)).toEqual([true, 2]);
});
