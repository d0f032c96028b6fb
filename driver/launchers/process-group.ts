import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { ignore } from "../promises.ts";

/** Windows has no process groups. There, Node itself ends a process's children with it, unless they are detached. */
const HAS_GROUPS = process.platform !== "win32";

/**
 * Starts a child that is killed when this process ends, however that happens. The programs that the child has started
 * are killed when either ends. `start` must pass its options on.
 *
 * A child that is busy cannot notice that it is orphaned. So it leads a process group, and a shell waits to kill that
 * group when a pipe from this process closes.
 */
export function startInGroup(start: (options: { detached: boolean }) => ChildProcess): ChildProcess {
  const child = start({ detached: HAS_GROUPS });
  if (!HAS_GROUPS || child.pid === undefined) return child;
  const guard = spawn("/bin/sh", ["-c", `read _; kill -s KILL -- -${child.pid}`], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: {},
  });
  // On a system with no shell, the job can still run.
  guard.on("error", ignore).unref();
  (guard.stdin as Socket | null)?.unref();
  return child.on("exit", () => guard.stdin?.destroy());
}
