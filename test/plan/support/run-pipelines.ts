import { inspect } from "node:util";
import { tablesIn } from "./tables.ts";

const AT_ONCE = 50;

/** The records of each action, or the first error, and what was counted on the way. */
async function outcomeOf(pipeline, rows, other, seen, collect) {
  try {
    const [shared, ...ends] = pipeline(rows, other, seen);
    const results = [];
    for (const end of ends) results.push(await collect(shared, end));
    return inspect([results, seen.value], { depth: null, maxArrayLength: null });
  } catch (error) {
    return `${/Cannot [^(\n]*|\w+ is not [^(\n]*/.exec(error.message)?.[0].trim() ?? error.message.split("\n")[0]}`;
  }
}

/** Runs each pipeline on one of several tables, and a narrow one also on an array of the table's rows. */
export async function runPipelines(sc, base, cases) {
  const tables = await tablesIn(sc, base);
  const arrays = await Promise.all(tables.map((table) => table().collect()));
  const outcomes = [];
  const run = async ([pipeline, isNarrow], i) => {
    const table = (outcomes.length + i) % tables.length;
    const collect = (rdd, end) => rdd.map(end).collect();
    const actual = await outcomeOf(pipeline, tables[table](), tables[0](), sc.accumulator(0), collect);
    if (!isNarrow) return { actual };
    const seen = { value: 0, add: (n) => void (seen.value += n) };
    // Each action computes its records afresh, and a record passes through all steps before the next starts.
    const onArray = (_, end, action = actions++) =>
      structuredClone(arrays[table]).flatMap((row) => {
        const [records, ...ends] = pipeline(asRecords([row]), [], seen);
        return records.items.map((record) => ends[action](record));
      });
    let actions = 0;
    return { actual, onArrays: await outcomeOf(pipeline, asRecords([]), [], seen, onArray) };
  };
  for (let start = 0; start < cases.length; start += AT_ONCE)
    outcomes.push(...(await Promise.all(cases.slice(start, start + AT_ONCE).map(run))));
  return outcomes;
}

const asRecords = (items) => ({
  items,
  map: (fn) => asRecords(items.map((item) => fn(item))),
  filter: (fn) => asRecords(items.filter((item) => fn(item))),
  flatMap: (fn) => asRecords(items.flatMap((item) => fn(item))),
});
