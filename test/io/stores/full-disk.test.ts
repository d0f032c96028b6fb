import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { afterEach, describe, expect, test, vi } from "vitest";
import { ByteLog } from "../../../executor/memory/byte-log.ts";
import { DiskStore } from "../../../io/stores/disk-store.ts";
import { bytes } from "./contract.ts";
import { scratchFolders } from "./scratch.ts";

const store = new DiskStore();
const newFolder = scratchFolders();

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

describe.each(["ENOSPC", "EDQUOT"])("%s names the path", (code) => {
  function failIn(call) {
    vi.spyOn(fs, call).mockImplementation(() => {
      throw Object.assign(new Error(code), { code });
    });
    syncBuiltinESMExports();
  }

  test("of an object, and leaves nothing of it", async () => {
    const folder = newFolder();
    failIn("writeSync");
    await expect(store.put(`${folder}/a`, bytes("a"))).rejects.toThrow(`disk is full, so ${folder}/a could not`);
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  test("of a part, at its next write and at its end", async () => {
    const path = `${newFolder()}/out/part`;
    const writer = store.startUpload(path);
    failIn("writeSync");
    await writer.write(bytes("a"));
    await expect(writer.write(bytes("b"))).rejects.toThrow(`disk is full, so ${path} could not`);
    await expect(writer.finish()).rejects.toThrow(`disk is full, so ${path} could not`);
    await writer.abort();
  });

  test("of a spill", () => {
    const log = new ByteLog({ allowance: () => ({ covers: () => false }), defer: () => {} }, 0);
    failIn("writeFileSync");
    expect(() => log.append(Buffer.from("a"))).toThrow(`could not spill records to ${tmpdir()}`);
  });
});
