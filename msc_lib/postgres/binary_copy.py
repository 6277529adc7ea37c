"""Arrow tables in COPY's binary format, which spares the server from scanning every character twice."""

from collections.abc import Sequence

import pyarrow as pa
from pgpq import ArrowToPostgresBinaryEncoder

# The format converts nothing, so each column must have its exact type. The keys are PostgreSQL's type ids.
_TYPES = {
    16: pa.bool_(),
    20: pa.int64(),
    21: pa.int16(),
    23: pa.int32(),
    **dict.fromkeys((25, 1042, 1043), pa.string()),  # text, char, varchar
    700: pa.float32(),
    701: pa.float64(),
    1082: pa.date32(),
    1114: pa.timestamp("us"),
    2950: pa.binary(),  # uuid
}


def encode_rows(table: pa.Table, type_ids: Sequence[int]) -> bytes:
    schema = pa.schema(zip(table.column_names, (_TYPES[each] for each in type_ids), strict=True))
    try:
        batches = table.cast(schema).to_batches()
    except pa.ArrowInvalid:  # its message quotes the value
        raise TypeError(f"The values of {table.column_names} do not fit the types {schema.types}.") from None
    encoder = ArrowToPostgresBinaryEncoder(schema)
    return b"".join([encoder.write_header(), *map(encoder.write_batch, batches), encoder.finish()])
