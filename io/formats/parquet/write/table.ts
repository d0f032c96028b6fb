import type { SchemaElement } from "hyparquet-writer";
import { dateAt, PreciseDate } from "../../../../codec/precise-date.ts";
import { OutputError } from "../../../../common/errors.ts";
import { excerpt } from "../../../../common/excerpt.ts";
import type { ParquetWriteOptions } from "../options.ts";
import { childPath, type FileLeafType, type FileSchema, type FileType, isStruct } from "../schema.ts";
import { notARow } from "./infer.ts";
import { storedTypeOf } from "./stored-types.ts";

/** Checks a value against its type, and gives a copy in the form that hyparquet-writer stores unchanged. */
type Store<T = unknown> = (value: unknown) => T;

/** About what any value takes on the heap, and what a buffer, struct or collection takes on top of that. */
const VALUE_BYTES = 16;
const OBJECT_BYTES = 96;

/** How a file is written, once its columns are settled. */
export interface SettledOptions extends Omit<ParquetWriteOptions, "schema"> {
  readonly schema?: FileSchema;
  /** Whether the columns have their types from the table that the file joins. */
  readonly joinsTable?: boolean;
  /** Whether the job declared the columns. */
  readonly isDeclared?: boolean;
}

const toMicroseconds = (value: unknown): unknown =>
  value instanceof PreciseDate ? dateAt(value.getTime(), value.nanos - (value.nanos % 1000)) : value;

/**
 * Holds the rows of one row group by column. hyparquet-writer would drop the fields that its schema lacks and round
 * values to fit, so each value is checked here.
 */
export class RowGroupBuffer {
  /** The schema as the footer lists it: depth first. */
  readonly elements: SchemaElement[] = [];
  /** The types of the leaves, in the same order. */
  readonly leaves: FileLeafType[] = [];
  readonly columns: { readonly name: string; readonly data: unknown[] }[];
  rows = 0;
  bytes = 0;
  hasNegativeZero = false;
  private readonly options: SettledOptions;
  private readonly storeRow: Store<unknown[]>;

  constructor(schema: FileSchema, options: SettledOptions) {
    this.options = options;
    this.storeRow = this.fields(schema, { name: "schema" }, "");
    this.columns = Object.keys(schema).map((name) => ({ name, data: [] }));
  }

  add(record: unknown): void {
    if (!isStruct(record)) throw notARow(record);
    const values = this.storeRow(record);
    for (let i = 0; i < values.length; i++) this.columns[i].data.push(values[i]);
    this.rows++;
  }

  clear(): void {
    for (const { data } of this.columns) data.length = 0;
    this.rows = this.bytes = 0;
    this.hasNegativeZero = false;
  }

  private misfit(path: string, type: string, value: unknown): OutputError {
    let advice = this.options.joinsTable
      ? "A save keeps the types of the table's other parts. Convert it with map, or save the whole table again with another type."
      : "Convert it with map, or declare another type.";
    if (typeof value === "string" && !value.isWellFormed())
      advice = "It has half a surrogate pair: mend it with toWellFormed.";
    return new OutputError(
      `The column "${path}" has the type ${type}, which cannot hold ${excerpt(value)} unchanged. ${advice}`,
    );
  }

  private nullable(type: FileType, name: string, parent: string): Store {
    const store = this.field(type, { name, repetition_type: "OPTIONAL" }, childPath(parent, name));
    const bytes = VALUE_BYTES + (typeof type === "string" ? 0 : OBJECT_BYTES);
    return (value) => {
      this.bytes += bytes;
      return value === null || value === undefined ? null : store(value);
    };
  }

  private field(type: FileType, element: SchemaElement, path: string): Store {
    if (typeof type === "string") return this.leaf(type, element, path);
    if (isStruct(type)) return this.struct(type, element, path);
    return type[0] === "list"
      ? this.list(type[1], element, path)
      : this.map(type[1] as FileLeafType, type[2], element, path);
  }

  private leaf(type: FileLeafType, named: SchemaElement, path: string): Store {
    const { element, store } = storedTypeOf(type);
    this.elements.push({ ...named, ...element });
    this.leaves.push(type);
    const rounds = this.options.timestamps === "microseconds";
    return (value) => {
      const stored = store(rounds ? toMicroseconds(value) : value);
      if (stored === undefined) throw this.misfit(path, type, value);
      if (typeof stored === "object") this.bytes += OBJECT_BYTES + stored.length;
      else if (Object.is(stored, -0)) this.hasNegativeZero = true;
      return stored;
    };
  }

  /** Gives a struct's values in the order of the schema. */
  private fields(schema: FileSchema, element: SchemaElement, path: string): Store<unknown[]> {
    const names = Object.keys(schema);
    this.elements.push({ ...element, num_children: names.length });
    const stores = names.map((name) => this.nullable(schema[name], name, path));
    const positions = new Map(names.map((name, position) => [name, position]));
    return (struct) => {
      if (!isStruct(struct)) throw this.misfit(path, "struct", struct);
      const values = new Array<unknown>(names.length);
      let guess = 0;
      for (const name in struct) {
        const position = names[guess] === name ? guess++ : positions.get(name);
        if (position !== undefined) values[position] = struct[name];
        else if (struct[name] !== undefined)
          throw new OutputError(
            `A record has the field ${excerpt(childPath(path, name))}, which is not in the schema. Declare it, or remove it with map.`,
          );
      }
      for (let i = 0; i < values.length; i++) values[i] = stores[i](values[i]);
      return values;
    };
  }

  private struct(schema: FileSchema, element: SchemaElement, path: string): Store {
    const names = Object.keys(schema);
    const storeFields = this.fields(schema, element, path);
    return (struct) => Object.fromEntries(storeFields(struct).map((value, i) => [names[i], value]));
  }

  private wrap(type: "LIST" | "MAP", element: SchemaElement, name: string, num_children: number): void {
    this.elements.push(
      { ...element, converted_type: type, logical_type: { type }, num_children: 1 },
      { name, repetition_type: "REPEATED", num_children },
    );
  }

  private list(itemType: FileType, element: SchemaElement, path: string): Store {
    this.wrap("LIST", element, "list", 1);
    const storeItem = this.nullable(itemType, "element", path);
    return (items) => {
      if (!Array.isArray(items)) throw this.misfit(path, "list", items);
      return Array.from(items, storeItem);
    };
  }

  private map(keyType: FileLeafType, valueType: FileType, element: SchemaElement, path: string): Store {
    this.wrap("MAP", element, "key_value", 2);
    const storeKey = this.leaf(keyType, { name: "key", repetition_type: "REQUIRED" }, childPath(path, "key"));
    const storeValue = this.nullable(valueType, "value", path);
    return (map) => {
      if (!(map instanceof Map || isStruct(map))) throw this.misfit(path, "map", map);
      const entries = map instanceof Map ? [...map] : Object.entries(map);
      return entries.map(([key, value]) => ({ key: storeKey(key), value: storeValue(value) }));
    };
  }
}
