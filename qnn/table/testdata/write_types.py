"""Writes the Parquet files of this directory with pyarrow, as an independent writer of each type."""

import datetime as dt
import decimal
import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

moment = dt.datetime(2024, 3, 1, 10, 30, 0, 500_000)
table = pa.table(
    {
        "small": pa.array([-3, None], pa.int8()),
        "unsigned": pa.array([4_000_000_000, 1], pa.uint32()),
        "long": pa.array([9007199254740993001, 5], pa.int64()),
        "half": pa.array(np.array([1.5, -2], np.float16)),
        "single": pa.array([0.25, float("nan")], pa.float32()),
        "money": pa.array([decimal.Decimal("-12.34"), decimal.Decimal("0.10")], pa.decimal128(20, 2)),
        "flag": [True, False],
        "day": [dt.date(1969, 12, 31), None],
        "moment": pa.array([moment, dt.datetime(1960, 1, 1, 0, 0, 1)], pa.timestamp("ms")),
        "clock": pa.array([dt.time(9, 5), None], pa.time32("ms")),
        "token": pa.array([uuid.UUID(int=1).bytes, uuid.UUID(int=2).bytes], pa.uuid()),
        "raw": [b"\xff\x00", b"ok"],
        "code": ["NA", "02139"],
        "at": [{"x": 1.0}, None],
        "tags": [["u", "v"], ["w"]],
        "y": pa.array(["p", "q"]).dictionary_encode(),
    }
)
directory = Path(__file__).parent
pq.write_table(table, directory / "types.parquet", compression="zstd", row_group_size=1, store_schema=False)
indexed = table.select(["moment", "unsigned", "y"]).to_pandas().set_index("moment")
indexed.to_parquet(directory / "int96.parquet", use_deprecated_int96_timestamps=True)
