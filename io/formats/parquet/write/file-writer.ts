import { gzipSync } from "node:zlib";
import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import { snappyCompressor } from "hysnappy";
import type { Sink, Wait } from "../../../../common/sink.ts";
import { MB } from "../../../../common/units.ts";
import { BIGINT_COLUMNS, type FileSchema } from "../schema.ts";
import { storedTypeOf } from "./stored-types.ts";
import { RowGroupBuffer, type SettledOptions } from "./table.ts";

const GROUP_ROWS = 100_000;
const GROUP_BYTES = 32 * MB;
const MAX_STATISTIC_BYTES = 64;

const CODECS = { snappy: "SNAPPY", gzip: "GZIP", none: "UNCOMPRESSED" } as const;
const compressors = { SNAPPY: snappyCompressor(), GZIP: (bytes: Uint8Array) => gzipSync(bytes) };

/** Writes one file, and holds no more than one row group. */
export function openFile(
  write: (chunk: Uint8Array) => Promise<void>,
  schema: FileSchema,
  options: SettledOptions,
): Required<Sink<unknown>> {
  const { compression = "snappy", rowGroupRows = GROUP_ROWS } = options;
  const table = new RowGroupBuffer(schema, options);
  const bigintLeaves = table.leaves.flatMap((type, position) => (type === "bigint" ? [position] : []));
  const bytes = new ByteWriter();
  const file = new ParquetWriter({
    writer: bytes,
    schema: table.elements,
    codec: CODECS[compression],
    compressors,
    statisticsTruncateLength: MAX_STATISTIC_BYTES,
    kvMetadata: [{ key: BIGINT_COLUMNS, value: bigintLeaves.join(",") }],
  });

  function encodeGroup(): void {
    // The library's dictionaries take -0 and 0 for one value.
    const encoding = table.hasNegativeZero ? "PLAIN" : undefined;
    void file.write({ columnData: table.columns.map((column) => ({ ...column, encoding })), rowGroupSize: table.rows });
    table.clear();
  }

  function flush(): Promise<void> {
    const chunk = new Uint8Array(bytes.getBuffer());
    bytes.index = 0;
    return write(chunk);
  }

  return {
    push(record): Wait {
      table.add(record);
      if (table.rows < rowGroupRows && table.bytes < GROUP_BYTES) return undefined;
      encodeGroup();
      return flush();
    },
    async end() {
      encodeGroup();
      correctFooter(file, table);
      await file.finish();
      await flush();
    },
  };
}

/** Names the types that were encoded as others with the same bytes. */
function correctFooter({ row_groups }: ParquetWriter, { elements, leaves }: RowGroupBuffer): void {
  for (const [position, element] of elements.filter(({ type }) => type).entries()) {
    Object.assign(element, storedTypeOf(leaves[position]).inFooter);
    if (element.type !== "INT96") continue;
    // Its bytes do not sort as its values do.
    for (const { columns } of row_groups)
      Object.assign(columns[position].meta_data!, { type: "INT96", statistics: undefined });
  }
}
