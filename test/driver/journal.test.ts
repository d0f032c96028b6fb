import { describe, expect, test } from "vitest";
import { intercepted } from "../../bench/simulate/intercepted.ts";
import { MemoryStore } from "../../bench/simulate/memory-store.ts";
import { Journal } from "../../driver/run/journal.ts";
import { ConditionFailedError } from "../../io/stores/object-store.ts";
import { testContract } from "../io/stores/contract.ts";

const FOLDER = "s3://work/journal";

async function write(journal, key, value) {
  journal.record("section", key, value);
  await journal.flush();
}

async function successor(store) {
  const journal = new Journal(store, FOLDER);
  await journal.takeOver();
  return journal;
}

test("a successor gets the latest value of each key, in the order that the keys came", async () => {
  const store = new MemoryStore();
  const journal = new Journal(store, FOLDER);
  for (const [key, value] of [
    ["b", 1],
    ["a", 2],
    ["c", 3],
    ["b", 4],
    ["c", undefined],
  ])
    await write(journal, key, value);
  expect([...(await successor(store)).recall("section")]).toEqual([
    ["b", 4],
    ["a", 2],
  ]);
});

test("a successor takes in what was written while it was reading, and then shuts the writer out", async () => {
  const store = new MemoryStore();
  const old = new Journal(store, FOLDER);
  await write(old, "early", 1);
  const raced = intercepted(store, async ({ method }, perform) => {
    const reply = await perform();
    if (method === "list") await write(old, "late", 2);
    return reply;
  });
  const journal = await successor(raced);
  expect([...journal.recall("section").keys()]).toEqual(["early", "late"]);
  await expect(write(old, "too late", 3)).rejects.toThrow(ConditionFailedError);
  await write(journal, "own", 4);
  expect([...(await successor(store)).recall("section").keys()]).toEqual(["early", "late", "own"]);
});

describe("the store in memory, on which the driver is tested, behaves as any store", () => {
  let folders = 0;
  testContract(new MemoryStore(), () => `s3://work/${folders++}`);
});
