import { RunError } from "../common/errors.ts";
import type { ObjectStore } from "../io/stores/object-store.ts";
import { blobOf } from "./blob.ts";

/** Loads code or data that is going to be run, and refuses it unless it is what the invocation named. */
export async function fetchBlob(store: ObjectStore, uri: string, hash: string): Promise<Uint8Array> {
  const bytes = await store.get(uri);
  if (blobOf(bytes).hash !== hash) throw new RunError(`${uri} does not match its hash, so it was not run.`);
  return bytes;
}
