import { createHash } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, statOf, temporaryName, unless, versionOf } from "./disk-files.ts";
import { moveInto } from "./disk-writer.ts";
import { ConditionFailedError, type WriteCondition } from "./object-store.ts";

/** A live holder needs a few system calls. */
const PATIENCE_MS = 2000;
const POLL_MS = 2;
const LOCK_TAKEN = ["ENOTEMPTY", "EEXIST", "EPERM"];

/**
 * Moves the finished file `written` to `path` if `condition` holds, atomically among processes, and gives its version.
 *
 * The lock is a folder that holds the writer's file, and a rename can take it only while it is absent or empty. So
 * moving the file into place also frees the lock, and a holder that seems dead is evicted by moving its file back:
 * if it wakes after all, it has nothing to move, and queues again.
 */
export async function moveIf(written: string, path: string, condition: WriteCondition): Promise<string> {
  const pathHash = createHash("sha1").update(basename(path)).digest("hex");
  const lock = join(dirname(path), temporaryName(`lock-${pathHash}`));
  const held = join(lock, basename(written));
  for (;;) {
    try {
      await acquire(lock, written);
      const current = statOf(path);
      const holds = "ifAbsent" in condition ? !current : current && versionOf(current) === condition.ifVersion;
      if (!holds) throw new ConditionFailedError(`${path} ${"ifAbsent" in condition ? "exists" : "has changed"}.`);
      return moveInto(held, path);
    } catch (error) {
      const wasEvicted = hasCode(error, "ENOENT") && statOf(written);
      if (!wasEvicted) throw error;
    } finally {
      fs.rmSync(held, { force: true });
      removeIfFree(lock);
    }
  }
}

async function acquire(lock: string, written: string): Promise<void> {
  const bid = `${written}-bid`;
  fs.mkdirSync(bid);
  try {
    fs.renameSync(written, join(bid, basename(written)));
    let holder: string | undefined;
    let heldSince = performance.now();
    while (!unless(LOCK_TAKEN, () => (fs.renameSync(bid, lock), true))) {
      const [found] = unless(["ENOENT"], () => fs.readdirSync(lock)) ?? [];
      if (found !== holder) [holder, heldSince] = [found, performance.now()];
      if (holder === undefined) removeIfFree(lock);
      else if (performance.now() - heldSince > PATIENCE_MS) {
        unless(["ENOENT"], () => fs.renameSync(join(lock, found), join(dirname(lock), found)));
      }
      await sleep(POLL_MS);
    }
  } finally {
    fs.rmSync(bid, { recursive: true, force: true });
  }
}

function removeIfFree(lock: string): void {
  unless(["ENOENT", ...LOCK_TAKEN], () => fs.rmdirSync(lock));
}
