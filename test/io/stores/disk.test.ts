import { readdirSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { UsageError } from "../../../common/errors.ts";
import { createStore } from "../../../io/stores/create-store.ts";
import { ConditionFailedError } from "../../../io/stores/object-store.ts";
import { resolveUri } from "../../../io/stores/uri.ts";
import { all, bytes, testContract } from "./contract.ts";
import { scratchFolders } from "./scratch.ts";

const store = createStore({ localPaths: true });
const newFolder = scratchFolders();

describe("as any store", () => testContract(store, newFolder));

test("notices a file that is rewritten in place with its time set back", async () => {
  const path = `${newFolder()}/a`;
  const version = await store.put(path, bytes("old"));
  const { atime, mtime } = statSync(path);
  writeFileSync(path, "new");
  utimesSync(path, atime, mtime);
  await expect(store.get(path, { version })).rejects.toThrow(ConditionFailedError);
});

test("follows links, but not in circles", async () => {
  const folder = newFolder();
  await store.put(`${folder}/real/a`, bytes("a"));
  symlinkSync(`${folder}/real`, `${folder}/link`);
  symlinkSync(folder, `${folder}/real/up`);
  const files = await all(store.list(folder, { recursive: true }));
  expect(files.map(({ uri }) => uri)).toEqual([`${folder}/link/a`, `${folder}/real/a`]);
});

test("leaves nothing of a pending upload that is aborted", async () => {
  const folder = newFolder();
  const writer = store.startUpload(`${folder}/out/part`);
  await writer.write(bytes("a"));
  await writer.abort();
  expect(readdirSync(folder)).toEqual([]);
});

test("prunes the folders that a delete leaves empty", async () => {
  const folder = newFolder();
  for (const name of ["a/b/1", "c/2", "c/3"]) await store.put(`${folder}/${name}`, bytes(name));
  await store.delete([`${folder}/a/b/1`, `${folder}/c/2`], { pruneBelow: folder });
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual(["c", "c/3"]);
});

test("on AWS, a local path is an error that says what to use", async () => {
  await expect(createStore({ localPaths: false }).stat("/data/a")).rejects.toThrow(
    /\/data\/a is a local path.*s3:\/\//,
  );
});

test.each([
  ["s3://bucket/a b+c%20/", "s3://bucket/a b+c%20"],
  ["s3a://bucket/a/../b", "s3://bucket/a/../b"],
  ["s3://bucket/", "s3://bucket"],
  ["file:///data/a/", "/data/a"],
  ["a/../b", `${process.cwd()}/b`],
])("%s stands for %s", (written, uri) => expect(resolveUri(written)).toBe(uri));

test.each(["https://example.com/a", "s3://", "s3://logs-*/a"])("%s is refused", (written) => {
  expect(() => resolveUri(written)).toThrow(UsageError);
});
