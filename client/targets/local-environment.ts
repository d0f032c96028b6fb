import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { RunError } from "../../common/errors.ts";
import { currentTimeZone, type RunEnvironment } from "../../driver/run/environment.ts";
import type { StoredStatus } from "../../driver/run/status.ts";

const isLocaleVariable = (name: string): boolean => /^(LANG|LANGUAGE|LC_\w+)$/.test(name);

export function currentEnvironment(): RunEnvironment {
  const locale = Object.fromEntries(Object.entries(process.env).filter(([name]) => isLocaleVariable(name)));
  return { timeZone: currentTimeZone(), folder: process.cwd(), locale };
}

export const isSameEnvironment = (a: RunEnvironment, b: RunEnvironment): boolean =>
  a.folder === b.folder && a.timeZone === b.timeZone && isDeepStrictEqual(a.locale, b.locale);

/** The folder and variables with which a new process has a run's environment. */
export function spawnOptionsFor({ runId, environment }: StoredStatus): { cwd?: string; env: NodeJS.ProcessEnv } {
  const { timeZone, folder, locale } = environment ?? currentEnvironment();
  if (folder !== undefined && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new RunError(`Run ${runId} began in ${folder}, which is gone. Put it back and resume, or cancel the run.`);
  const others = Object.entries(process.env).filter(([name]) => !isLocaleVariable(name));
  // Other programs may not know Node's name for the system's zone, so it is set only where it must be.
  const zone = timeZone !== currentTimeZone() && { TZ: timeZone };
  return { cwd: folder, env: { ...Object.fromEntries(others), ...locale, ...zone } };
}
