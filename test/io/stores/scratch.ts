import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

/** Gives a maker of empty folders, which are removed after the file's tests. */
export function scratchFolders() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "mayfly-test-")));
  let made = 0;
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return () => mkdirSync(join(root, String(made++)), { recursive: true });
}
