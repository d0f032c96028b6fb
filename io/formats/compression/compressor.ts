import type { Transform } from "node:stream";
import { finished } from "node:stream/promises";

export type Write = (chunk: Uint8Array) => Promise<void>;

export interface Compressor {
  readonly write: Write;
  end(): Promise<void>;
}

/** Runs a zlib stream on the thread pool, one chunk behind the caller, so that the two work side by side. */
export function streamCompressor(stream: Transform, write: Write): Compressor {
  const output: Uint8Array[] = [];
  stream.on("data", (chunk: Uint8Array) => output.push(chunk));
  const done = finished(stream);
  done.catch(() => {});
  let busy: Promise<unknown> | undefined;
  const handOn = async (): Promise<void> => {
    for (const chunk of output.splice(0)) await write(chunk);
  };
  return {
    async write(chunk) {
      await busy;
      if (stream.errored) throw stream.errored;
      busy = new Promise((resolve) => stream.write(chunk, resolve));
      await handOn();
    },
    async end() {
      stream.end();
      await done;
      await handOn();
    },
  };
}
