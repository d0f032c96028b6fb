import { linkSync, mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { filesToReplace } from "../../../io/commit/old-output.ts";
import { findInput } from "../../../io/files/find-input.ts";
import { disk, folderOf, namesIn } from "./support.ts";

const found = async (folder, path = "") =>
  (await findInput(disk, [`${folder}/${path}`])).files.map(({ file }) => file.uri.slice(folder.length + 1));

test.each(["", "*", "**"])("links to siblings double nothing in %j", async (path) => {
  const folder = await folderOf("day=2/a", "z.log");
  symlinkSync("day=2", `${folder}/current`);
  symlinkSync("z.log", `${folder}/a.log`);
  expect(await found(folder, path)).toEqual(["day=2/a", "z.log"]);
});

test("a file that only a link leads to is read, and a hard link is a file of its own", async () => {
  const folder = await folderOf("in/.versions/3/a", "in/b", "other/d");
  symlinkSync(".versions/3", `${folder}/in/current`);
  symlinkSync("../other", `${folder}/in/more`);
  linkSync(`${folder}/in/b`, `${folder}/in/c`);
  expect(await found(folder, "in")).toEqual(["in/b", "in/c", "in/current/a", "in/more/d"]);
});

test.each(["in", "in/*"])("a link upwards adds nothing to %s", async (path) => {
  const folder = await folderOf("in/a", "other/b");
  symlinkSync("..", `${folder}/in/up`);
  expect(await found(folder, path)).toEqual(["in/a"]);
});

test("folders that all link to each other are read once, and searched for uploads", async () => {
  const names = [..."abcdefghijklmn"];
  const files = names.map((name) => `${name}/file`);
  const folder = await folderOf(...files);
  for (const from of names) for (const to of names) symlinkSync(`../${to}`, `${folder}/${from}/${to}`);
  expect(await found(folder)).toEqual(files);
  const upload = await disk.startUpload(`${folder}/a/part-tag`).finish();
  await disk.discardAll(folder, "tag");
  expect(await disk.stat(upload.handle)).toBeUndefined();
});

test.each([true, "all", "partitions"])("overwrite: %j deletes nothing through a link", async (overwrite) => {
  const root = await folderOf("archive/y=1/m=1/part-00000");
  mkdirSync(`${root}/out`);
  symlinkSync(`${root}/archive/y=1`, `${root}/out/y=1`);
  const destination = { store: disk, folder: `${root}/out`, overwrite, partitionBy: ["y", "m"], inputs: new Set() };
  await expect(filesToReplace(destination, new Set([`${root}/out/y=1/m=1`]))).rejects.toThrow("out/y=1 is a link");
});

test("a save to a link replaces what it leads to, but of a linked part only the link", async () => {
  const root = await folderOf("archive/part-00001", "real/part-00000");
  symlinkSync("real", `${root}/out`);
  symlinkSync("../archive/part-00001", `${root}/real/part-00001`);
  await disk.delete(await filesToReplace({ store: disk, folder: `${root}/out`, overwrite: true, inputs: new Set() }));
  expect(await namesIn(root)).toEqual(["archive/part-00001"]);
});
