"""Indexes JSON Lines with tantivy, with positions and stored text, on all cores.

Run it as `python benchmarks/tantivy_index.py FILE FOLDER`. It prints how many documents it indexed.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import tantivy


def build(
    source: Path, folder: Path, threads: int = 0, keywords: Sequence[str] = ()
) -> tantivy.Index:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("_id", stored=True, tokenizer_name="raw", index_option="basic")
    for field in "title", "text":
        schema.add_text_field(field, stored=True, tokenizer_name="en_stem")
    for field in keywords:
        schema.add_text_field(field, tokenizer_name="raw", index_option="basic")
    folder.mkdir(exist_ok=True)
    index = tantivy.Index(schema.build(), str(folder))
    writer = index.writer(2_000_000_000, threads)
    with source.open() as lines:
        for line in lines:
            writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


if __name__ == "__main__":
    print(build(Path(sys.argv[1]), Path(sys.argv[2])).searcher().num_docs)
