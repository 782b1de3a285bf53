"""Indexes JSON Lines with tantivy, with positions and stored text, on all cores.

Run it as `python benchmarks/tantivy_index.py FILE FOLDER [--parsed]`. It prints how many documents
it indexed, and the seconds that took. With `--parsed`, they are all parsed before the clock starts.
"""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import tantivy

HEAP = 2_000_000_000  # so that each thread writes one segment, and none is merged


def schema_of(keywords: Sequence[str] = ()) -> tantivy.Schema:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("_id", stored=True, tokenizer_name="raw", index_option="basic")
    for field in "title", "text":
        schema.add_text_field(field, stored=True, tokenizer_name="en_stem")
    for field in keywords:
        schema.add_text_field(field, tokenizer_name="raw", index_option="basic")
    return schema.build()


def build(
    source: Path, folder: Path, threads: int = 0, keywords: Sequence[str] = ()
) -> tantivy.Index:
    with source.open() as lines:
        return write(lines, schema_of(keywords), folder, threads)


def write(
    documents: Iterable[str | tantivy.Document],
    schema: tantivy.Schema,
    folder: Path,
    threads: int = 0,
) -> tantivy.Index:
    """With no number of threads, tantivy takes one for each core."""
    folder.mkdir(exist_ok=True)
    index = tantivy.Index(schema, str(folder))
    writer = index.writer(HEAP, threads)
    for document in documents:
        (writer.add_json if isinstance(document, str) else writer.add_document)(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def main(source: str, folder: str, *flags: str) -> None:
    schema = schema_of()
    with Path(source).open() as lines:
        documents = lines
        if "--parsed" in flags:
            documents = [tantivy.Document.from_dict(json.loads(line), schema) for line in lines]
        started = time.perf_counter()
        index = write(documents, schema, Path(folder))
    print(index.searcher().num_docs, time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
