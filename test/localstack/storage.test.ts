import { randomUUID } from "node:crypto";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import pMap from "p-map";
import { describe, expect, test } from "vitest";
import { findInput } from "../../io/files/find-input.ts";
import { createStore } from "../../io/stores/create-store.ts";
import { all, bytes, testContract } from "../io/stores/contract.ts";
import { scratchBucket } from "./support/scratch-bucket.ts";

const store = createStore({ localPaths: false });
const { client, Bucket, uri } = await scratchBucket();

describe("as any store", () => testContract(store, () => `${uri}/${randomUUID()}`));

test("lists and deletes past 1,000 keys", async () => {
  const uris = Array.from({ length: 1005 }, (_, i) => `${uri}/many/${1000 + i}`);
  await pMap(uris, (file) => store.put(file, bytes("x")), { concurrency: 16 });
  expect((await findInput(store, [`${uri}/many/*`])).files.map(({ file }) => file.uri)).toEqual(uris);
  await store.delete(uris);
  expect(await all(store.list(`${uri}/many`))).toEqual([]);
});

test("input passes over folder markers and keys that only start alike", async () => {
  const objects = {
    logs: "",
    "logs/": "",
    "logs/a/": "",
    "logs/a_$folder$": "",
    "logs//b": "x",
    "logs/a/c": "x",
    logs2: "x",
  };
  for (const [Key, text] of Object.entries(objects))
    await client.send(new PutObjectCommand({ Bucket, Key, Body: bytes(text) }));
  const { files } = await findInput(store, [`${uri}/logs`]);
  expect(files.map(({ file }) => file.uri)).toEqual([`${uri}/logs//b`, `${uri}/logs/a/c`]);
});

test("a bucket that does not exist is named", async () => {
  await expect(findInput(store, ["s3://no-such-bucket/a"], { allowEmpty: true })).rejects.toThrow(
    /no-such-bucket.*does not exist/,
  );
});
