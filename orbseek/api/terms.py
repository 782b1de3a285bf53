"""The frequencies and weights of words in the live index."""

from dataclasses import dataclass, field

from orbcore.errors import SettingsError
from orbseek.api.index import Index
from orbseek.config import Location, Several, load, several
from searcher import vocabulary


@dataclass(frozen=True)
class TermsReport:
    documents: int
    terms: list[vocabulary.TermReport]
    band: vocabulary.Band | None = None
    unknown: list[str] = field(default_factory=list)  # words that no page has


def terms(
    words: Several = (),
    data: Location = None,
    *,
    config: Location = None,
    page: str | None = None,
    k: int = 10,
) -> TermsReport:
    """The figures of some words, or of a page's top k terms, or of those words in that page.
    With neither, Luhn's band and its k commonest words."""
    if k < 1:
        raise SettingsError(f"-k must be at least 1, not {k}.")
    snapshot = Index(load(data, config), compiled=False).snapshot()
    documents, typed = snapshot.generation.documents, " ".join(several(words)).split()
    number = None if page is None else snapshot.page(page)
    if typed:
        found = {word: vocabulary.of_words(snapshot, word, k, number) for word in typed}
        unknown = [word for word in found if not found[word]]
        return TermsReport(documents, [one for own in found.values() for one in own], None, unknown)
    if number is not None:
        return TermsReport(documents, vocabulary.of_page(snapshot, number, k))
    band, commonest = vocabulary.band(snapshot, k)
    return TermsReport(documents, commonest, band)
