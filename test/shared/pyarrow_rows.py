"""Prints a Parquet file's rows as pyarrow reads them, as JSON with a tag on each value that JSON would change."""

import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq

NANOS_PER = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def tagged(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(kind):
        return {"struct": [[name, tagged(field)] for name, field in scalar.items()]}
    if pa.types.is_map(kind):
        return {"map": [[tagged(entry[0]), tagged(entry[1])] for entry in scalar.values]}
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return [tagged(item) for item in scalar.values]
    if pa.types.is_timestamp(kind):
        return {"nanos": str(scalar.value * NANOS_PER[kind.unit])}
    value = scalar.as_py()
    if pa.types.is_decimal(kind):
        return {"decimal": format(value, "f")}
    if pa.types.is_integer(kind):
        return value if abs(value) < 2**53 else {"bigint": str(value)}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    return value


# In nanoseconds, which is pyarrow's default, INT96 timestamps after the year 2262 overflow.
table = pq.read_table(sys.argv[1], coerce_int96_timestamp_unit="us")
rows = [tagged(row) for row in table.to_struct_array()]
json.dump(rows, sys.stdout, allow_nan=False)
