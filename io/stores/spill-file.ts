import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../common/errors.ts";
import { FULL, hasCode } from "./disk-files.ts";

/** A temporary file for what a task's memory cannot hold. It has no name, so it goes even if the process is killed. */
export class SpillFile {
  length = 0;
  private file: number | undefined;

  /** Gives where the bytes start. `advice` says how to spill less, if the disk is full. */
  append(bytes: Uint8Array, advice: string): number {
    try {
      if (this.file === undefined) {
        const path = join(tmpdir(), `mayfly-spill-${randomUUID()}`);
        this.file = openSync(path, "wx+", 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.file, bytes);
    } catch (error) {
      if (!hasCode(error, ...FULL)) throw error;
      throw new UsageError(`The disk is full, so a task could not spill records to ${tmpdir()}. ${advice}`);
    }
    return (this.length += bytes.length) - bytes.length;
  }

  read(start: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.file!, bytes, 0, length, start) < length) throw new Error("A spill file ended early");
    return bytes;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
  }
}
