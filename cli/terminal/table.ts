import { oneLine } from "../../client/log-lines.ts";

/** Rows of text in columns. */
export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(oneLine));
  const widths = cells[0].map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column])).join("  "));
  return lines.map((line) => `${line.trimEnd()}\n`).join("");
}
