"""Import lineitem from PostgreSQL with DuckDB: with_duckdb.py URL DIRECTORY."""

import sys
from importlib.resources import files

import duckdb

url, target = sys.argv[1], sys.argv[2]
scanner = files("duckdb_extension_postgres_scanner") / f"extensions/v{duckdb.__version__}/postgres_scanner.duckdb_extension"
settings: dict[str, str | bool | int | float | list[str]] = {
    "threads": 4,
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


connection = duckdb.connect(config=settings)
connection.execute(f"LOAD {literal(scanner)}")
connection.execute(f"ATTACH {literal(url)} AS source (TYPE postgres, READ_ONLY)")
connection.execute(
    f"COPY (FROM source.lineitem) TO {literal(target)} "
    "(FORMAT parquet, COMPRESSION snappy, PER_THREAD_OUTPUT, FILENAME_PATTERN 'part-{i}')"
)
