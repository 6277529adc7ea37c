"""Plants a marker in one patient's notes, and looks for it everywhere."""

import gzip
import io

import pyarrow.parquet as pq

from msc_lib.store.s3_store import S3Store
from tests.stack.harness import execute

MARKER = "quagga" + "markeritis"
# As a header, twice as a problem, and as a word by itself.
PLANTED = f"{MARKER.upper()} TALK:\nHe has {MARKER} pneumonia and chronic {MARKER}. Seen by {MARKER.title()}.\n\n"


def tables_holding(url, *words):
    """For each word, the tables that hold it, the catalog's too. `url` is the superuser's."""
    tables = execute(url, "SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'm')")
    rows = " UNION ALL ".join(f"SELECT '{name}', lower((t.*)::text COLLATE \"C\") FROM {name} t" for (name,) in tables)
    query = f"""SELECT DISTINCT word, name FROM ({rows} OFFSET 0) rows (name, row), unnest(%s) word
                WHERE strpos(row, lower(word)) > 0"""
    found = execute(url, query, list(words))
    return {word: {name for each, name in found if each == word} for word in words}


def objects_holding(connections):
    """Every version of every object, decompressed."""
    store, found = S3Store(connections), set()
    for entry in store.client.list_objects(store.bucket, recursive=True, include_version=True):
        if not entry.is_delete_marker:
            with store.client.get_object(store.bucket, entry.object_name, version_id=entry.version_id) as response:
                content = response.read()
            if content.startswith(b"PAR1"):
                content = str(pq.read_table(io.BytesIO(content)).to_pydict()).encode()
            elif content.startswith(b"\x1f\x8b"):
                content = gzip.decompress(content)
            if MARKER.encode() in content.lower():
                found.add(entry.object_name)
    return found
