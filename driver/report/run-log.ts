import { KB, MB } from "../../common/units.ts";
import type { Journal } from "../run/journal.ts";
import type { LogEntry, Watcher } from "./report.ts";

const MAX_LENGTH = MB;
const TAIL_LENGTH = 32 * KB;
/** What an entry takes besides its text. */
const ENTRY_LENGTH = 50;

/** What a run's code has printed, up to a bound. */
export class RunLog {
  readonly entries: LogEntry[];
  private readonly journal: Journal;
  private readonly watcher: Watcher;
  private length = 0;

  constructor(journal: Journal, watcher: Watcher) {
    this.journal = journal;
    this.watcher = watcher;
    this.entries = [...journal.recall<LogEntry>("log").values()];
    for (const { text } of this.entries) this.length += text.length + ENTRY_LENGTH;
  }

  add(source: string, text: string): void {
    for (const entry of this.keep(source, text)) this.watcher.log?.(entry);
  }

  /** Adds without telling the watcher, and gives the new entries. */
  keep(source: string, text: string): LogEntry[] {
    if (this.length > MAX_LENGTH) return [];
    const first = this.entries.length;
    this.append(source, text.slice(0, TAIL_LENGTH));
    if (this.length > MAX_LENGTH) this.append("driver", "The run has printed 1 MB. The rest is not kept.\n");
    return this.entries.slice(first);
  }

  tail(): LogEntry[] {
    let first = this.entries.length;
    for (let length = 0; first > 0 && length < TAIL_LENGTH;) length += this.entries[--first].text.length + ENTRY_LENGTH;
    return this.entries.slice(first);
  }

  private append(source: string, text: string): void {
    const entry = { index: this.entries.length, source, text };
    this.entries.push(entry);
    this.length += text.length + ENTRY_LENGTH;
    this.journal.record("log", String(entry.index), entry);
  }
}
