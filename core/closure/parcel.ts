import { hash } from "node:crypto";
import type { Parcel } from "./job-code.ts";

export const digestOf = (content: Uint8Array | string): string => hash("sha256", content);

export const parcelOf = (bytes: Uint8Array): Parcel => ({ hash: digestOf(bytes), bytes });
