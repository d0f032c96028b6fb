import { hash } from "node:crypto";
import type { Blob } from "./job-code.ts";

export const digestOf = (content: Uint8Array | string): string => hash("sha256", content);

export const blobOf = (bytes: Uint8Array): Blob => ({ hash: digestOf(bytes), bytes });
