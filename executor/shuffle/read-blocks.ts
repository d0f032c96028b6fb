import { CorruptFrameError, FrameSplitter } from "../../codec/frames.ts";
import { MB } from "../../common/units.ts";
import type { ObjectStore } from "../../io/stores/object-store.ts";
import type { Block } from "../../plan/task/description.ts";
import { asLoss } from "../../plan/task/lost-input.ts";

const MAX_OPEN_READS = 16;
const MAX_BYTES_AHEAD = 24 * MB;
/** A smaller block is fetched whole. A larger one is streamed, which holds about this much at a time. */
const STREAMING_BYTES = 8 * MB;

interface OpenRead {
  readonly block: Block;
  readonly chunks: AsyncIterator<Uint8Array>;
  readonly first: Promise<IteratorResult<Uint8Array>>;
}

const heldBy = ({ start, end }: Block): number => Math.min(end - start, STREAMING_BYTES);

function open(store: ObjectStore, block: Block): OpenRead {
  const { uri, start, end } = block;
  async function* whole(): AsyncGenerator<Uint8Array> {
    yield await store.get(uri, { start, end });
  }
  const isLarge = end - start > (uri.startsWith("s3:") ? STREAMING_BYTES : MB);
  const chunks = (isLarge ? store.read(uri, { start, end }) : whole())[Symbol.asyncIterator]();
  const first = chunks.next();
  // A failure is reported when this block's turn comes.
  first.catch(() => {});
  return { block, chunks, first };
}

async function* framesOf({ block, chunks, first }: OpenRead): AsyncGenerator<Buffer[]> {
  const splitter = new FrameSplitter();
  try {
    let missing = block.end - block.start;
    for (let next = await first; !next.done; next = await chunks.next()) {
      missing -= next.value.length;
      yield splitter.push(next.value);
    }
    if (missing !== 0) throw new CorruptFrameError("it is shorter than when it was written");
    splitter.end();
  } catch (error) {
    throw asLoss(block.uri, error);
  }
}

/** The checked frames of the blocks, in batches and always in order, while later blocks are already being fetched. */
export async function* readBlocks(store: ObjectStore, blocks: readonly Block[]): AsyncGenerator<Buffer[]> {
  const reads: OpenRead[] = [];
  let opened = 0;
  let bytesAhead = 0;
  try {
    while (opened < blocks.length || reads.length > 0) {
      while (opened < blocks.length && reads.length < MAX_OPEN_READS && bytesAhead < MAX_BYTES_AHEAD) {
        bytesAhead += heldBy(blocks[opened]);
        reads.push(open(store, blocks[opened++]));
      }
      yield* framesOf(reads[0]);
      bytesAhead -= heldBy(reads.shift()!.block);
    }
  } finally {
    await Promise.allSettled(reads.map(({ chunks }) => chunks.return?.()));
  }
}
