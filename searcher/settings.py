"""What can be chosen about a search. None of it needs a new build."""

from dataclasses import dataclass

from orbcore.settings import setting, table


@dataclass(frozen=True)
class SearchSettings:
    rescore: int = setting(
        48,
        "How many of the best pages are read again, more closely. 0 is none.",
        least=0,
        most=10_000,
    )
    synonyms: tuple[tuple[str, ...], ...] = setting(
        (), 'Lists of words or phrases that mean the same, as in [["pto", "annual leave"]].'
    )
    promoted: dict[str, tuple[str, ...]] = table(  # noqa: RUF009
        tuple,
        "For a query, the pages that come first.",
        '[search.promoted]\n"holiday" = ["https://example.org/leave"]',
    )
    variant_weight: float = setting(
        0.8, "The weight of a word's other spellings. 0 looks for none.", least=0, most=1
    )
    short_query: int = setting(
        5, "A query of up to this many words is a look-up; a longer one is a question.", least=0
    )
    burst: float = setting(
        0.5, "In a question, the gain of a word that pages use often if at all.", least=0, most=2
    )
    exact_bonus: float = setting(
        0.5,
        "The share added for the very word that was typed, and again for its capitals.",
        least=0,
        most=10,
    )
    identifier_weight: float = setting(
        1.5, "The weight of a whole identifier. A word weighs 1.", least=0, most=100
    )
    part_weight: float = setting(
        0.2, "The weight of the words and humps inside an identifier.", least=0, most=100
    )
    repeat_weight: float = setting(
        0.3, "The weight of a term's second and later times in a query.", least=0, most=1
    )
    least_idf: float = setting(
        0.01, "The IDF of a word that is on every page, so that it still ranks.", least=0, most=10
    )
    feedback_weight: float = setting(
        0.5, "Rocchio's beta: how far good pages pull the query.", least=0, most=10
    )
    feedback_terms: int = setting(50, "How many of their terms it takes on.", least=1, most=1000)
    semantic_weight: float = setting(
        1.0, "How much embeddings count, in an index that has them. 0 is off.", least=0, most=10
    )
