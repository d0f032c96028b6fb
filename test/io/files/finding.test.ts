import { expect, test } from "vitest";
import { findInput } from "../../../io/files/find-input.ts";
import { disk, folderOf } from "./support.ts";

const found = async (folder, path, store = disk) =>
  (await findInput(store, [`${folder}/${path}`])).files.map(({ file }) => file.uri.slice(folder.length + 1));

const tree = await folderOf(
  ..."a.log b.log c.txt a[1].log a1.log {x,y}.txt _hidden.log .dot.log".split(" "),
  ..."sub/d.log sub/deep/e.log sub/_temporary/f.log sub/_id=1/g.log sub/.git/h.log".split(" "),
);

test.each([
  ["a.log", ["a.log"]],
  ["?.log", ["a.log", "b.log"]],
  ["[bc].*", ["b.log", "c.txt"]],
  ["[!a].log", ["b.log"]],
  ["{c.txt,sub/d.log,none}", ["c.txt", "sub/d.log"]],
  ["{a,a}.log", ["a.log"]],
  ["a{1..3}.log", ["a1.log"]],
  ["a[1].log", ["a[1].log"]],
  ["{x,y}.txt", ["{x,y}.txt"]],
  ["*.log", ["a.log", "a1.log", "a[1].log", "b.log"]],
  ["_*", ["_hidden.log"]],
  ["_hidden.log", ["_hidden.log"]],
  ["sub", ["sub/_id=1/g.log", "sub/d.log", "sub/deep/e.log"]],
  ["s*/de*", ["sub/deep/e.log"]],
  ["*/*/*.log", ["sub/_id=1/g.log", "sub/deep/e.log"]],
  ["**/[a-h].log", ["a.log", "b.log", "sub/_id=1/g.log", "sub/d.log", "sub/deep/e.log"]],
  ["**/deep", ["sub/deep/e.log"]],
])("%s finds %j", async (path, names) => expect(await found(tree, path)).toEqual(names));

test.each(["none", "*.csv", "su", "a.log/x", "{p,q}"])(
  "%s matches nothing, which is an error that names it",
  async (path) => {
    await expect(found(tree, path)).rejects.toThrow(`No file matches ${tree}/${path}`);
    expect((await findInput(disk, [`${tree}/${path}`], { allowEmpty: true })).files).toEqual([]);
  },
);

test("a glob lists only the levels that it can match", async () => {
  const folder = await folderOf(
    ...["x", "y"].flatMap((host) => [2025, 2026, 2027].map((year) => `${host}/${year}/01/a`)),
  );
  const listed = [];
  const spy = {
    ...disk,
    list: (uri, options) => (listed.push([uri.slice(folder.length), !!options.recursive]), disk.list(uri, options)),
  };
  expect(await found(folder, "*/2027/01", spy)).toEqual(["x/2027/01/a", "y/2027/01/a"]);
  expect(listed).toEqual([
    ["/", false],
    ["/x/2027/01/", true],
    ["/y/2027/01/", true],
  ]);
});

test("braces that give too many paths are refused", async () => {
  await expect(found(tree, "{1..1000}{1..1000}")).rejects.toThrow(/over 10000 paths/);
});

test("a save of no records is found, and is empty", async () => {
  expect(await found(await folderOf("out/_SUCCESS"), "out")).toEqual([]);
});

test.each(["", "out", "out/*", "o*", "**/part-*", "out/day=1", "out/day=*/part-*", "out/day=1/part-00000"])(
  "a half-committed folder is refused when read as '%s'",
  async (path) => {
    const folder = await folderOf("out/_PUBLISHING", "out/day=1/part-00000");
    await expect(found(folder, path)).rejects.toThrow(/out holds only part of its data/);
  },
);

test("a save that starts and ends within a listing does not give a mixture", async () => {
  const folder = await folderOf("part-00000-a", "part-00001-a");
  let isFirst = true;
  async function* list(uri, options) {
    if (isFirst) {
      isFirst = false;
      yield await disk.stat(`${folder}/part-00000-a`);
      await disk.deleteFolder(folder);
      await disk.put(`${folder}/part-00000-b`, Buffer.from("b"));
    }
    yield* disk.list(uri, options);
  }
  expect(await found(folder, "", { ...disk, list })).toEqual(["part-00000-b"]);
});
