import { ByteWriter } from "./byte-writer.ts";
import { type ClassTable, NO_CLASSES } from "./classes.ts";
import { Page } from "./page.ts";
import { ValueReader } from "./value-reader.ts";
import { ValueWriter } from "./value-writer.ts";

export function encodeValue(value: unknown, classes: ClassTable = NO_CLASSES): Uint8Array {
  const out = new ByteWriter();
  new ValueWriter(classes).write(out, value);
  return out.written();
}

export function decodeValue(bytes: Uint8Array, classes: ClassTable = NO_CLASSES): unknown {
  return new ValueReader(classes).read(Page.over(bytes), 0);
}

export function copyValue<T>(value: T, classes: ClassTable = NO_CLASSES): T {
  return copier(value, classes)();
}

/** Gives a fresh copy of `value`, as it is now, on each call. */
export function copier<T>(value: T, classes: ClassTable): () => T {
  if (typeof value !== "object" || value === null) return () => value;
  const page = Page.over(encodeValue(value, classes));
  const reader = new ValueReader(classes);
  return () => reader.read(page, 0) as T;
}
