"""What can be chosen about a search. None of it needs a new build."""

from dataclasses import dataclass

from store.settings import setting


@dataclass(frozen=True)
class SearchSettings:
    burst: float = setting(
        0.4, "How much more a word counts if pages that use it use it often.", least=0, most=2
    )
    identifier_weight: float = setting(
        1.0, "The weight of a whole identifier, beside that of its words.", least=0, most=100
    )
    part_weight: float = setting(
        0.3, "The weight of a part of a camelCase word.", least=0, most=100
    )
    tail_weight: float = setting(
        0.3, "The weight of the dotted tail of an identifier.", least=0, most=100
    )
    same_word_bonus: float = setting(
        0.1, "The share added where a page has the very word, not just its stem.", least=0, most=10
    )
    same_case_bonus: float = setting(
        0.1, "The share added where it also has the capitals that were typed.", least=0, most=10
    )
    least_idf: float = setting(
        0.01, "The IDF of a word that is on every page, so that it still ranks.", least=0, most=10
    )
    short_query: int = setting(
        3, "Queries of up to this many words keep their stop words. 0 always drops them.", least=0
    )
    feedback_weight: float = setting(
        0.5, "Rocchio's beta: how far good pages pull the query.", least=0, most=10
    )
    feedback_terms: int = setting(50, "How many of their terms it takes on.", least=1, most=1000)
