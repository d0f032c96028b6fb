import { stripVTControlCharacters } from "node:util";
import type { LogEntry } from "../driver/report/report.ts";

/** Text from a job or its data, without the characters that would command a terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

/** Marks each line with the task that printed it. */
export function formatLog({ source, text }: LogEntry): string {
  const lines = printable(text).replace(/\n$/, "").split("\n");
  return lines.map((line) => `[${source}] ${line}\n`).join("");
}

export const oneLine = (text: string): string => printable(text).replace(/[\n\t]/g, " ");
