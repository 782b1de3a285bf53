"""The second half of a build: from the analysed corpus to the arrays of a generation.

Three passes over the shards, each needing totals from the one before: `words` cuts the text,
`norms` measures the pages, and `postings` inverts them. `merge` then joins the shards by term.
"""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from typing import NamedTuple

import numpy as np

from indexer.analysis.terms import stemmer_version
from indexer.corpus import Corpus
from indexer.corpus.expiry import expiries_of
from indexer.corpus.languages import Languages, languages_of
from indexer.corpus.links import anchors_to
from indexer.corpus.translations import translation_keys
from indexer.executor import ShardExecutor
from indexer.invert.duplicates import groups_of, sketch
from indexer.invert.merge import merge_shards
from indexer.invert.names import Names, with_terms, write_names
from indexer.invert.norms import weigh
from indexer.invert.postings import block_sizes_of, invert
from indexer.invert.sections import Sections, with_word_counts
from indexer.invert.stored import write_pages
from indexer.invert.vocabulary import NO_TERM, Vocabulary
from indexer.invert.words import Stream, cut_words
from indexer.strings.table import hashes
from orbcore.progress import Step
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import Array, Field, compact, narrowed, offsets


def write_index(
    corpus: Corpus, boost: Array, writer: GenerationWriter, executor: ShardExecutor
) -> None:
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:  # compressing text fills the cores that others leave idle
        stored = thread.submit(write_pages, corpus, writer, stop)
        try:
            _write_terms(corpus, boost, writer, executor)
            stored.result()
        finally:
            stop.set()


class Cut(NamedTuple):
    """What is kept of a shard's `Words`, once the vocabulary has them."""

    stream: Stream
    sections: Sections
    names: Names
    numbers: Array  # this and the rest are by word: its number in the vocabulary
    counts: Array
    hashes: Array  # 0 where it has no term
    have_letters: Array


def _write_terms(
    corpus: Corpus, boost: Array, writer: GenerationWriter, executor: ShardExecutor
) -> None:
    settings, keep = executor.settings, executor.spool.keep
    languages = languages_of(corpus.shards, corpus.sites, settings.language)
    vocabulary = Vocabulary(languages.names, settings.stemmer)
    cuts = list(map(keep, _cut(corpus, languages, vocabulary, executor)))
    vocabulary.finish()
    _write_sections_and_names(corpus, cuts, vocabulary, writer)
    writer.append("groups", _groups(corpus, cuts, languages, executor))
    streams = [cut.stream for cut in cuts]
    made = executor.map(vocabulary.lexicon, (c.numbers for c in cuts), (c.counts for c in cuts))
    lexicons = list(map(keep, made))

    terms, written = vocabulary.count, executor.executor.submit(vocabulary.write, writer)
    del cuts, vocabulary  # the merge needs their memory
    weighting = weigh(streams, lexicons, terms, executor)
    written.result()
    block_sizes = [block_sizes_of(shard.pages) for shard in corpus.shards]
    inverted = executor.map(
        partial(invert, weighting=weighting.formula),
        _emptying(streams),
        _emptying(lexicons),
        (weighting.scales[shard.span] for shard in corpus.shards),
        (boost[shard.span] for shard in corpus.shards),
        block_sizes,
        offsets(np.array([len(sizes) for sizes in block_sizes]))[:-1],
    )
    postings = list(map(keep, _with_progress("Inverting", inverted, corpus, executor)))
    merge_shards(postings, terms, writer, executor)

    writer.append("range_offsets", offsets(np.concatenate(block_sizes)))
    for field, scales in zip(Field, weighting.scales.T, strict=True):
        writer.put(field.array("scales"), scales.astype(np.float16))
    writer.append("term_counts", weighting.counts)
    writer.put("languages", narrowed(languages.numbers))
    writer.put("boost", boost)
    writer.facts.update(
        documents=corpus.pages,
        terms=terms,
        expiries=expiries_of(corpus.shards),
        languages=languages.names,
        weight_unit=weighting.formula.unit,
        settings=asdict(settings),
        stemmer=stemmer_version(settings.stemmer),
    )


def _cut(
    corpus: Corpus, languages: Languages, vocabulary: Vocabulary, executor: ShardExecutor
) -> Iterator[Cut]:
    all_words = executor.map(
        partial(cut_words, settings=executor.settings, tags=vocabulary.tags),
        corpus.shards,
        corpus.blocks,
        (anchors_to(shard, corpus.anchors) for shard in corpus.shards),
        (languages.numbers[shard.span] for shard in corpus.shards),
    )
    for words in _with_progress("Analysing", all_words, corpus, executor):
        yield Cut(
            words.stream, words.sections, words.names, vocabulary.add(words), words.counts,
            hashes(words.strings) * (words.tags != NO_TERM),
            words.strings.data[words.strings.starts] > ord("9"),
        )  # fmt: skip


def _write_sections_and_names(
    corpus: Corpus, cuts: list[Cut], vocabulary: Vocabulary, writer: GenerationWriter
) -> None:
    names = []
    for cut in cuts:
        stems = vocabulary.stems_of(cut.numbers)
        names.append(with_terms(cut.names, stems, vocabulary.terms_of(cut.numbers)))
        writer.append("sections", with_word_counts(cut.sections, (stems >= 0) & cut.have_letters))
    counts = np.concatenate([cut.sections.counts for cut in cuts])
    writer.put("section_offsets", compact(offsets(counts)))
    writer.append("landmarks", np.concatenate([cut.sections.landmarks for cut in cuts]))
    counts = np.concatenate([cut.sections.landmark_counts for cut in cuts])
    writer.put("landmark_offsets", compact(offsets(counts)))
    inlinks = corpus.graph.inlinks()
    writer.put("inlinks", inlinks.astype(np.float32))
    write_names(names, corpus.sites.numbers, inlinks, writer)


def _groups(
    corpus: Corpus, cuts: list[Cut], languages: Languages, executor: ShardExecutor
) -> Array:
    if not executor.settings.collapse_copies:
        return np.zeros(0, np.int32)
    translations = None
    if len(languages.names) > 1:
        translations = translation_keys(corpus.shards, corpus.sites, *languages)
    streams, word_hashes = [cut.stream for cut in cuts], [cut.hashes for cut in cuts]
    comparable = map(corpus.sites.comparable_in, corpus.shards)
    sketches = executor.map(sketch, streams, word_hashes, comparable)
    return groups_of(list(sketches), corpus.sites, translations)


def _with_progress[T](
    task: str, results: Iterable[T], corpus: Corpus, executor: ShardExecutor
) -> Iterator[T]:
    for shard, result in zip(corpus.shards, results, strict=True):
        executor.progress(Step(task, shard.span.stop, corpus.pages - shard.span.stop))
        yield result


def _emptying[T](items: list[T]) -> Iterator[T]:
    """So that each one's memory is free for use as soon as it is done with."""
    while items:
        yield items.pop(0)
