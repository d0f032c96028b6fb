import type { Journal } from "../run/journal.ts";

/** What a later driver needs to adopt an attempt. */
export interface LaunchRecord {
  readonly attemptId: string;
  /** Names the task and what it was told to do. */
  readonly key: string;
  readonly startedAt: number;
  readonly epoch: number;
  readonly isSpeculative: boolean;
}

/** Attempts that outlive the driver that launched them. */
export class Orphans {
  private readonly journal: Journal;
  private readonly waiting = new Map<string, LaunchRecord[]>();
  private readonly journalled = new Set<string>();

  constructor(journal: Journal) {
    this.journal = journal;
    for (const record of journal.recall<LaunchRecord>("launch").values()) {
      this.waiting.set(record.key, [...(this.waiting.get(record.key) ?? []), record]);
      this.journalled.add(record.attemptId);
    }
  }

  /** Gives, once, the attempts at a task that were running when an earlier driver stopped. */
  claim(key: string): LaunchRecord[] {
    const records = this.waiting.get(key) ?? [];
    this.waiting.delete(key);
    return records;
  }

  /** Journals an attempt for the next driver to adopt, should this one stop before it ends. */
  record(record: LaunchRecord): void {
    if (this.journalled.has(record.attemptId)) return;
    this.journalled.add(record.attemptId);
    this.journal.record("launch", record.attemptId, record);
  }

  ended({ attemptId }: LaunchRecord): void {
    if (this.journalled.delete(attemptId)) this.journal.record("launch", attemptId, undefined);
  }
}
