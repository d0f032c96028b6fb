import fs from "node:fs";
import { promisify } from "node:util";
import { diskError, SMALL_TRANSFER, versionOf } from "./disk-files.ts";
import { ConditionFailedError, MissingObjectError, type ReadOptions } from "./object-store.ts";

const read = promisify(fs.read);
const MAX_READ = 2 ** 30;

/** Reads a range of a file in chunks of `chunkSize`, with the next one on its way while the caller works. */
export async function* readChunks(path: string, options: ReadOptions, chunkSize: number): AsyncGenerator<Uint8Array> {
  let fd: number | undefined;
  let next: Promise<Uint8Array> | undefined;
  try {
    const file = (fd = fs.openSync(path, "r"));
    const checkVersion = (): void => {
      if (options.version !== undefined && options.version !== versionOf(fs.fstatSync(file, { bigint: true }))) {
        throw new ConditionFailedError(`${path} has changed.`);
      }
    };
    const { start = 0, end = fs.fstatSync(file).size } = options;
    const readFrom = async (position: number): Promise<Uint8Array> => {
      const length = Math.min(chunkSize, end - position);
      const chunk = await fill(file, Buffer.allocUnsafe(length), position);
      // Checked after the read, since a file can be rewritten in place while it is open.
      checkVersion();
      if (chunk.length < length) throw new MissingObjectError(`${path} ends before byte ${end}.`);
      return chunk;
    };
    if (start >= end) checkVersion();
    for (let position = start; position < end;) {
      const chunk = await (next ?? readFrom(position));
      position += chunk.length;
      next = position < end ? readFrom(position) : undefined;
      next?.catch(() => {});
      yield chunk;
    }
  } catch (error) {
    throw diskError(error, "read", path);
  } finally {
    if (next) await Promise.allSettled([next]);
    if (fd !== undefined) fs.closeSync(fd);
  }
}

/** Gives the part of `buffer` that the file could fill. */
async function fill(fd: number, buffer: Buffer, position: number): Promise<Buffer> {
  for (let filled = 0; filled < buffer.length;) {
    const length = Math.min(MAX_READ, buffer.length - filled);
    const count =
      length <= SMALL_TRANSFER
        ? fs.readSync(fd, buffer, filled, length, position + filled)
        : (await read(fd, buffer, filled, length, position + filled)).bytesRead;
    if (count === 0) return buffer.subarray(0, filled);
    filled += count;
  }
  return buffer;
}
