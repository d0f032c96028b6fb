import { existsSync, realpathSync } from "node:fs";

/** What a job could notice of the process that began its run. Every driver and task of the run gets the same. */
export interface RunEnvironment {
  /** A value for `TZ`. Absent if the system's zone has no name. */
  readonly timeZone?: string;
  /** The working folder, for a local run. */
  readonly folder?: string;
  /** `LANG` and its kin, for a local run. Node reads them only as it starts, so a function on AWS has its own. */
  readonly locale?: Readonly<Record<string, string | undefined>>;
}

const SYSTEM_ZONE = "/etc/localtime";

/** Node names the system's zone by this link too. Asking it through `Intl` loads locale data, which slows a small job. */
function linkedTimeZone(): string | undefined {
  return existsSync(SYSTEM_ZONE)
    ? /\/zoneinfo\/(?:posix\/|right\/)?(.+)/.exec(realpathSync(SYSTEM_ZONE))?.[1]
    : undefined;
}

export function currentTimeZone(): string | undefined {
  return process.env.TZ ?? linkedTimeZone() ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
}
