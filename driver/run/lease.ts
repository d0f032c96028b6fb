import { randomUUID } from "node:crypto";
import { ConditionFailedError } from "../../io/stores/object-store.ts";
import { unlessConflict } from "../../io/stores/unless.ts";
import type { Backend, Home } from "../backend.ts";
import { hasEnded } from "../report/report.ts";
import type { RunPaths } from "./paths.ts";
import { requireStatus, type StoredStatus, type VersionedStatus, writeStatus } from "./status.ts";

export const LEASE_MS = 15_000;
const MAX_LEASE_MS = 16 * LEASE_MS;
/** Time for a request to arrive while the lease still holds. */
const SPARE_MS = 5000;
const POLL_MS = 250;

export type Holder = Home & Pick<Backend, "deadline" | "process">;

/** The sole right to drive a run, kept by rewriting its status on condition that nobody else has. */
export class Lease {
  status: StoredStatus;
  private readonly holder: Holder;
  private readonly paths: RunPaths;
  private writing: Promise<string>;
  private heldUntil = 0;
  private isReleased = false;
  private confirming: Promise<void> | undefined;

  private constructor(holder: Holder, paths: RunPaths, { status, version }: VersionedStatus) {
    this.holder = holder;
    this.paths = paths;
    this.status = status;
    this.writing = Promise.resolve(version);
  }

  /**
   * Waits out a dead driver's lease, and takes it. Gives the status instead if the run has ended, if a live driver
   * holds it, or if `changesFor` gives `undefined`.
   */
  static async take(
    holder: Holder,
    paths: RunPaths,
    changesFor: (status: StoredStatus) => Partial<StoredStatus> | undefined,
  ): Promise<Lease | StoredStatus> {
    const { store, clock, process } = holder;
    let firstVersion: string | undefined;
    for (;;) {
      const found = await requireStatus(store, paths);
      const { status } = found;
      const changes = hasEnded(status.state) ? undefined : changesFor(status);
      if (!changes) return status;
      const isVacant = status.leaseUntil === 0 || (status.process && process?.hasDied(status.process));
      if (isVacant || status.leaseUntil <= clock.now()) {
        // A silent driver may only have been busy in the job's own code, which will keep this one as busy.
        const leaseMs = isVacant ? status.leaseMs : Math.min(2 * status.leaseMs, MAX_LEASE_MS);
        const lease = new Lease(holder, paths, found);
        const taking = lease.renew({ ...changes, leaseMs, holder: randomUUID(), process: process?.name });
        if (await unlessConflict(taking.then(() => true))) return lease;
      } else if (found.version !== (firstVersion ??= found.version)) return status;
      else await clock.sleep(POLL_MS);
    }
  }

  /** Rejects with `ConditionFailedError` if another driver has taken the run. */
  async renew(changes: Partial<StoredStatus> = {}): Promise<void> {
    const { clock, deadline = Infinity } = this.holder;
    const leaseUntil = Math.min(clock.now() + (changes.leaseMs ?? this.status.leaseMs), deadline);
    await this.write({ ...changes, leaseUntil });
    this.heldUntil = leaseUntil;
  }

  /** Resolves if the run is still this driver's. It renews a lease that has run out, or is about to. */
  async confirm(): Promise<void> {
    const { clock, deadline = Infinity } = this.holder;
    if (this.isReleased) throw new ConditionFailedError("The driver has given up its run.");
    if (Math.min(clock.now() + SPARE_MS, deadline) <= this.heldUntil) return;
    await (this.confirming ??= this.renew().finally(() => (this.confirming = undefined)));
  }

  release(changes: Partial<StoredStatus>): Promise<void> {
    this.isReleased = true;
    return this.write({ ...changes, leaseUntil: 0 });
  }

  private async write(changes: Partial<StoredStatus>): Promise<void> {
    const status = (this.status = { ...this.status, ...changes });
    const previous = this.writing;
    const written = previous.then((ifVersion) => writeStatus(this.holder.store, this.paths, status, { ifVersion }));
    this.writing = written.catch(() => previous);
    await written;
  }
}
