/** What a job could notice of the process that began its run. Every driver and task of the run gets the same. */
export interface RunEnvironment {
  /** A value for `TZ`. Absent if the system's zone has no name. */
  readonly timeZone?: string;
  /** The working folder, for a local run. */
  readonly folder?: string;
  /** `LANG` and its kin, for a local run. Node reads them only as it starts, so a function on AWS has its own. */
  readonly locale?: Readonly<Record<string, string | undefined>>;
}

export const currentTimeZone = (): string | undefined =>
  process.env.TZ ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
