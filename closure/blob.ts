import { hash } from "node:crypto";

/** Bytes that travel to tasks, named by their SHA-256 in hex. */
export interface Blob {
  readonly hash: string;
  readonly bytes: Uint8Array;
}

export const digestOf = (content: Uint8Array | string): string => hash("sha256", content);

export const blobOf = (bytes: Uint8Array): Blob => ({ hash: digestOf(bytes), bytes });
