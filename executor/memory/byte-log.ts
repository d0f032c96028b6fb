import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "../../codec/page.ts";
import { UsageError } from "../../common/errors.ts";
import { FULL, hasCode } from "../../io/stores/disk-files.ts";
import { PAGE_BYTES } from "./page-pool.ts";
import type { Allowance, Workspace } from "./workspace.ts";

/** Where an entry is. Positions in the file are negative. */
export interface Extent {
  readonly position: number;
  readonly length: number;
}

/** Holds entries in memory while its allowance lasts, and then in a file. */
export class ByteLog {
  readonly release: () => void;
  private readonly workspace: Workspace;
  private readonly allowance: Allowance;
  private readonly pages: Page[] = [];
  private usedOfPage = PAGE_BYTES;
  private bytesInMemory = 0;
  private file: number | undefined;
  private fileLength = 0;

  constructor(workspace: Workspace, share: number) {
    this.workspace = workspace;
    this.allowance = workspace.allowance(share);
    this.release = workspace.defer(() => {
      workspace.pool.giveBack(this.pages);
      this.allowance.covers(0);
      if (this.file !== undefined) closeSync(this.file);
    });
  }

  append(bytes: Buffer): Extent {
    const { length } = bytes;
    if (length > PAGE_BYTES / 4 || !this.allowance.covers(this.bytesInMemory + length)) return this.appendToFile(bytes);
    if (this.usedOfPage + length > PAGE_BYTES) {
      this.pages.push(this.workspace.pool.take());
      this.usedOfPage = 0;
    }
    const position = (this.pages.length - 1) * PAGE_BYTES + this.usedOfPage;
    this.pages[this.pages.length - 1].bytes.set(bytes, this.usedOfPage);
    this.usedOfPage += length;
    this.bytesInMemory += length;
    return { position, length };
  }

  /** The bytes are valid until `release`. */
  read({ position, length }: Extent): Buffer {
    if (position >= 0) {
      const start = position % PAGE_BYTES;
      return this.pages[Math.floor(position / PAGE_BYTES)].bytes.subarray(start, start + length);
    }
    const bytes = Buffer.allocUnsafeSlow(length);
    if (readSync(this.file!, bytes, 0, length, -position - 1) !== length) throw new Error("A spill file ended early");
    return bytes;
  }

  private appendToFile(bytes: Buffer): Extent {
    try {
      writeFileSync((this.file ??= openNamelessFile()), bytes);
    } catch (error) {
      if (!hasCode(error, ...FULL)) throw error;
      throw new UsageError(
        `The disk is full, so a task could not spill records to ${tmpdir()}. Raise the partition count, or give tasks more disk or memory.`,
      );
    }
    const position = -this.fileLength - 1;
    this.fileLength += bytes.length;
    this.workspace.metrics.spilledBytes += bytes.length;
    return { position, length: bytes.length };
  }
}

/** With no name, the file goes when it is closed, even if the process is killed. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `mayfly-spill-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}
