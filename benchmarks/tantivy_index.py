"""Indexes JSON Lines with tantivy, with positions and stored text, on all cores.

Run it as `python benchmarks/tantivy_index.py FILE FOLDER`. It prints how many documents it indexed.
"""

import sys
from pathlib import Path

import tantivy


def build(source: Path, folder: Path, threads: int = 0) -> tantivy.Index:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("_id", stored=True, tokenizer_name="raw", index_option="basic")
    for field in "title", "text":
        schema.add_text_field(field, stored=True, tokenizer_name="en_stem")
    folder.mkdir(exist_ok=True)
    index = tantivy.Index(schema.build(), str(folder))
    writer = index.writer(1_000_000_000, threads)
    with source.open() as lines:
        for line in lines:
            writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


if __name__ == "__main__":
    print(build(Path(sys.argv[1]), Path(sys.argv[2])).searcher().num_docs)
