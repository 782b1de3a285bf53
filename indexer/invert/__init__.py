"""The second half of a build: from the analysed corpus to the arrays of a generation.

Three passes over the shards, each needing totals from the one before: `words` cuts the text,
`norms` measures the pages, and `postings` inverts them. `merge` then joins the shards by term.
"""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial

import numpy as np

from indexer.analysis.terms import stemmer_version
from indexer.corpus import Corpus
from indexer.corpus.expiry import expiries_of
from indexer.corpus.languages import languages_of
from indexer.corpus.links import anchors_to
from indexer.corpus.translations import translation_keys
from indexer.executor import ShardExecutor
from indexer.invert.duplicates import groups_of, sketch
from indexer.invert.merge import merge_shards
from indexer.invert.names import with_terms, write_names
from indexer.invert.norms import weigh
from indexer.invert.postings import block_sizes_of, invert
from indexer.invert.sections import with_word_counts
from indexer.invert.stored import write_pages
from indexer.invert.vocabulary import NO_TERM, Vocabulary
from indexer.invert.words import cut_words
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


def _write_terms(
    corpus: Corpus, boost: Array, writer: GenerationWriter, executor: ShardExecutor
) -> None:
    settings, shards, keep = executor.settings, corpus.shards, executor.spool.keep

    def with_progress[T](task: str, results: Iterable[T]) -> Iterator[T]:
        for shard, result in zip(shards, results, strict=True):
            executor.progress(Step(task, shard.span.stop, corpus.pages - shard.span.stop))
            yield result

    language_names, languages = languages_of(shards, corpus.sites, settings.language)
    vocabulary = Vocabulary(language_names, settings.stemmer)
    cut = executor.map(
        partial(cut_words, settings=settings, tags=vocabulary.tags),
        shards,
        corpus.blocks,
        (anchors_to(shard, corpus.anchors) for shard in shards),
        (languages[shard.span] for shard in shards),
    )
    streams, numbers, word_hashes, sections, names, have_letters = [], [], [], [], [], []
    counts = []
    for words in with_progress("Analysing", cut):
        streams.append(keep(words.stream))
        numbers.append(keep(vocabulary.add(words)))
        counts.append(keep(words.counts))
        word_hashes.append(keep(hashes(words.strings) * (words.tags != NO_TERM)))
        sections.append(keep(words.sections))
        names.append(keep(words.names))
        have_letters.append(keep(words.strings.data[words.strings.starts] > ord("9")))
    vocabulary.finish()
    for shard, stems in enumerate(map(vocabulary.stems_of, numbers)):
        names[shard] = with_terms(names[shard], stems, vocabulary.terms_of(numbers[shard]))
        is_telling = (stems >= 0) & have_letters[shard]
        writer.append("sections", with_word_counts(sections[shard], is_telling))
    writer.put("section_offsets", compact(offsets(np.concatenate([s.counts for s in sections]))))
    inlinks = np.bincount(corpus.graph.targets, corpus.graph.weights, corpus.pages)
    writer.put("inlinks", inlinks.astype(np.float32))
    write_names(names, corpus.sites.numbers, inlinks, writer)
    del sections, names
    groups = np.zeros(0, np.int32)
    if settings.collapse_copies:
        translations = None
        if len(language_names) > 1:
            translations = translation_keys(shards, corpus.sites, language_names, languages)
        comparable = map(corpus.sites.comparable_in, shards)
        sketches = executor.map(sketch, streams, word_hashes, comparable)
        groups = groups_of(list(sketches), corpus.sites, translations)
    lexicons = list(map(keep, executor.map(vocabulary.lexicon, numbers, counts)))

    terms, written = vocabulary.count, executor.executor.submit(vocabulary.write, writer)
    del vocabulary  # the merge needs its memory
    weighting = weigh(streams, lexicons, terms, executor)
    written.result()
    block_sizes = [block_sizes_of(shard.pages) for shard in shards]
    inverted = executor.map(
        partial(invert, weighting=weighting.formula),
        streams,
        lexicons,
        (weighting.scales[shard.span] for shard in shards),
        (boost[shard.span] for shard in shards),
        block_sizes,
        offsets(np.array([len(sizes) for sizes in block_sizes]))[:-1],
    )
    merge_shards(list(map(keep, with_progress("Inverting", inverted))), terms, writer, executor)

    writer.append("range_offsets", offsets(np.concatenate(block_sizes)))
    for field, scales in zip(Field, weighting.scales.T, strict=True):
        writer.put(field.array("scales"), scales.astype(np.float16))
    writer.append("term_counts", weighting.counts)
    writer.put("languages", narrowed(languages))
    writer.append("groups", groups)
    writer.put("boost", boost)
    writer.facts.update(
        documents=corpus.pages,
        terms=terms,
        expiries=expiries_of(shards),
        languages=language_names,
        weight_unit=weighting.formula.unit,
        settings=asdict(settings),
        stemmer=stemmer_version(settings.stemmer),
    )
