import { inspect, isDeepStrictEqual } from "node:util";
import { defineJob } from "mayfly";

const show = (value) => inspect(value, { depth: null, breakLength: Infinity, sorted: true });
const inOneOrder = (records) => [...records].sort((a, b) => show(a).localeCompare(show(b), "en"));

async function faultOf({ run, is, inAnyOrder, fails }) {
  try {
    const value = await run();
    const holds = inAnyOrder
      ? isDeepStrictEqual(inOneOrder(value), inOneOrder(inAnyOrder))
      : isDeepStrictEqual(value, is);
    return fails || !holds ? `gave ${show(value)}` : undefined;
  } catch (error) {
    return fails?.test(error.message) ? undefined : `threw ${error.message}`;
  }
}

/**
 * A job that runs the named cases of a table, one after another, and gives "passed" or the fault for each. Given no
 * names, it lists them. A case is `{ name, run, is | inAnyOrder | fails }`, and `base` is an empty folder.
 */
export function defineCases(casesOf) {
  return defineJob(async (sc, { base, names }) => {
    const cases = await casesOf(sc, { base });
    if (!names) return cases.map(({ name }) => name);
    const verdicts = {};
    for (const testCase of cases)
      if (names.includes(testCase.name)) verdicts[testCase.name] = (await faultOf(testCase)) ?? "passed";
    return verdicts;
  });
}
