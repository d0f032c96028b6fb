import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { KB } from "../../common/units.ts";

/** The resident bytes of another process, or 0 if the system does not say. Linux gives the most that it has had. */
export async function residentBytesOf(pid: number): Promise<number> {
  const kilobytes =
    process.platform === "linux"
      ? readFile(`/proc/${pid}/status`, "latin1").then((status) => /^VmHWM:\s*(\d+)/m.exec(status)?.[1])
      : promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)]).then(({ stdout }) => stdout);
  return KB * (Number(await kilobytes.catch(() => 0)) || 0);
}
