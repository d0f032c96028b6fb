import { decodeValue } from "../../codec/codec.ts";
import { openFrame } from "../../codec/frames.ts";
import { NO_KEY } from "../../codec/row-codec.ts";
import { countRows, forEachRow, hasKeys } from "../../codec/row-reader.ts";
import { asRecords } from "../../common/checks.ts";
import { type Push, pushAll, type Wait } from "../../common/sink.ts";
import type { SplitReader, TaskContext } from "../../io/task-context.ts";
import type { Block, Code, Source } from "../../plan/task/description.ts";
import { cogroup, sortPairs } from "../keyed/group.ts";
import { join } from "../keyed/hash-join.ts";
import type { KeyedInput } from "../keyed/keyed-input.ts";
import { Spool } from "../memory/spool.ts";
import { FrameWriter } from "../shuffle/frame-writer.ts";
import { readBlocks } from "../shuffle/read-blocks.ts";
import type { Place, Task } from "../task.ts";
import { isLazy } from "./keeping.ts";
import { combining, feedPairs, paging } from "./pairs.ts";
import { PartitionRecords } from "./partition-records.ts";
import { fuse, type Target } from "./steps.ts";

/** Pairs of Mayfly's own making can be cached as rows with keys. */
const givesOwnPairs = (source: Source): boolean =>
  source.kind === "sort" ? !source.dropsKeys : ["shuffle", "combine", "cogroup", "join"].includes(source.kind);

/** Pushes the records of one of the task's flows to `target`. `cacheKey` names the cache that they will go into. */
export async function runFlow(task: Task, index: number, target: Target, cacheKey?: string): Promise<void> {
  // Flows nest as deep as the lineage, so each starts on a fresh stack.
  await Promise.resolve();
  const { source, steps, partition } = task.description.flows[index];
  const place = { partition, cacheKey };
  const chain = fuse(steps, target, task, place);
  await new Pouring(task, place, chain).pour(source);
  await chain.end();
}

/** Reads one source into the front of a fused loop. */
class Pouring {
  private readonly task: Task;
  private readonly place: Place;
  private readonly target: Target;

  constructor(task: Task, place: Place, target: Target) {
    this.task = task;
    this.place = place;
    this.target = target;
  }

  async pour(source: Source): Promise<unknown> {
    const { task } = this;
    const { workspace } = task;
    const { push } = this.target;
    switch (source.kind) {
      case "records":
        return this.batch(task.decodeBlob(source.blob) as unknown[]);
      case "split":
        return this.split(source.reader, decodeValue(source.split));
      case "shuffle":
        return this.shuffled(source.blocks);
      case "cached":
        return this.cached(source.block);
      case "cache":
        return this.cache(source.key, source.inputs[0]);
      case "concat":
        for (const input of source.inputs) await this.run(input, this.target);
        return undefined;
      case "partitions":
        return this.partitionwise(source.code, source.inputs);
      case "combine":
        return this.combine(source.code, source.inputs[0]);
      case "cogroup":
        return cogroup(
          workspace,
          source.inputs.map((input) => this.rowsOf(input)),
          push,
        );
      case "join":
        return join(workspace, this.rowsOf(source.inputs[0]), this.rowsOf(source.inputs[1]), source, push);
      case "sort":
        return sortPairs(workspace, this.rowsOf(source.inputs[0]), source, push);
    }
  }

  private run(input: number, target: Target): Promise<void> {
    return runFlow(this.task, input, target, this.place.cacheKey);
  }

  private batch(records: readonly unknown[]): Wait {
    this.task.workspace.figures.recordsRead += records.length;
    return pushAll(records, this.target.push);
  }

  private async split(code: Code, split: unknown): Promise<void> {
    const read = this.task.restore(code, this.place).value as SplitReader<unknown, unknown>;
    for await (const records of read(split, this.task.contextAt(this.place))) await this.batch(records);
  }

  /** Pushes the records that frames hold. Rows with keys are pairs. */
  private async frames(frames: Iterable<Buffer>): Promise<void> {
    const { codec, figures } = this.task.workspace;
    const { push, pushRows } = this.target;
    for (const frame of frames) {
      const page = openFrame(frame);
      figures.recordsRead += countRows(page);
      if (!hasKeys(page)) await forEachRow(page, (row) => push(codec.value(row)));
      else if (pushRows) await pushRows(page);
      else await forEachRow(page, (row) => push([codec.key(row), codec.value(row)]));
    }
  }

  private async shuffled(blocks: readonly Block[]): Promise<void> {
    for await (const frames of readBlocks(this.task.store, blocks)) await this.frames(frames);
    for (const { start, end } of blocks) this.task.workspace.figures.shuffleBytesRead += end - start;
  }

  private async cached(block: Block): Promise<void> {
    this.task.workspace.figures.cacheBytesRead += block.end - block.start;
    for await (const frames of this.task.cache.read(block)) await this.frames(frames);
  }

  /** Stores the whole partition before any record goes on, so that later steps can neither change nor cut it short. */
  private async cache(key: string, input: number): Promise<void> {
    const { task } = this;
    const earlier = task.cached.get(key);
    if (earlier) return this.cached({ uri: earlier.uri, start: 0, end: earlier.offsets[1] });
    const writer = new FrameWriter(task.workspace, { memoryShare: 0.4, compress: task.compresses });
    const { codec } = task.workspace;
    const { source, steps } = task.description.flows[input];
    const push: Push<unknown> =
      steps.length === 0 && givesOwnPairs(source)
        ? (pair) => writer.add(0, codec.encodeKey((pair as unknown[])[0]), (pair as unknown[])[1])
        : (record) => writer.add(0, NO_KEY, record);
    await runFlow(task, input, { push, shape: "cache" }, key);
    task.cached.set(key, await task.cache.write(writer, task.newUri("cache")));
    task.workspace.figures.cacheBytesWritten += writer.bytes;
    await this.frames(writer.frames());
    writer.release();
  }

  private async partitionwise(code: Code, inputs: readonly number[]): Promise<void> {
    const context = this.task.contextAt(this.place);
    const spools = inputs.map(() => new Spool<unknown>(this.task.workspace));
    for (const [i, spool] of spools.entries()) {
      const sink = context.keeping({ push: (record) => spool.add(record) });
      await this.run(inputs[i], { push: sink.push, shape: "spool" });
      await sink.end?.();
    }
    const compute = this.task.restore(code, this.place).value as (
      task: TaskContext,
      ...inputs: unknown[]
    ) => Iterable<unknown>;
    const result = compute(context, ...spools.map((spool) => new PartitionRecords(spool)));
    const records = asRecords(await result);
    if (records !== result || !(Symbol.iterator in records)) this.task.awaitedCallbacks = true;
    this.task.mayReuseRecords ||= isLazy(records);
    await pushAll(records, this.target.push);
    for (const spool of spools) spool.clear();
  }

  private async combine(code: Code, input: number): Promise<void> {
    const { codec } = this.task.workspace;
    const { push } = this.target;
    const folding = combining(code, this.task, this.place);
    await feedPairs(folding, this.task, (target) => this.run(input, target));
    await folding.combiner.drain((key, combined) => push([codec.key(key), combined]));
  }

  private rowsOf(input: number): KeyedInput {
    return (take) => feedPairs(paging(take, this.task), this.task, (target) => this.run(input, target));
  }
}
