"""What an operator can choose about a build."""

from dataclasses import dataclass

from orbcore.settings import setting


@dataclass(frozen=True)
class IndexSettings:
    tokenizer: str = setting(
        "orbseek",
        "How text is cut into words. orbseek's own also knows identifiers.",
        choices=("orbseek", "nltk"),
    )
    stemmer: str = setting(
        "snowball",
        "How words are reduced to stems. Porter and Lancaster know English alone.",
        choices=("snowball", "nltk-snowball", "nltk-porter", "nltk-lancaster", "none"),
    )
    language: str = setting(
        "auto", 'A code such as "de" for every page, or "auto" for each page\'s own.'
    )
    learn_templates: bool = setting(
        True, "Keep the blocks that repeat across a site's pages out of the index."
    )
    collapse_copies: bool = setting(True, "Show a web page's copies and versions as one hit.")
    template_link_weight: float = setting(
        0.1, "What a link in a template counts for in PageRank. Others count 1.", least=0, most=1
    )
    saturation: float = setting(
        2.0, "k: the lower, the sooner repeats of a word stop counting. inf is raw tf.", least=0.01
    )
    slope: float = setting(
        0.5,
        "How far a page's own length divides its weights. 1 is the plain cosine.",
        least=0,
        most=1,
    )
    least_count: int = setting(
        0, "Terms that occur less often than this in all pages carry no weight.", least=0
    )
    most_count: int = setting(0, "Nor do those that occur more often. 0 is no limit.", least=0)
    idf_in_pages: bool = setting(False, "Weight pages' vectors by IDF, as well as the query's.")
    title_repeats: float = setting(
        2.0, "How many times the title counts as part of the text.", least=0, most=100
    )
    title_weight: float = setting(
        0.05, "The weight of the title as a field of its own.", least=0, most=100
    )
    heading_weight: float = setting(
        0.2, "The weight of headings and defined terms.", least=0, most=100
    )
    fragment_weight: float = setting(
        0.6, "The weight of the names that #fragments point at.", least=0, most=100
    )
    anchor_weight: float = setting(
        0.35, "The weight of the text of links from other pages.", least=0, most=100
    )
    url_weight: float = setting(0.05, "The weight of the words of its URL.", least=0, most=100)
    aside_weight: float = setting(
        0.3,
        "The weight of text beside a page's content, such as alt text and a listing's excerpts.",
        least=0,
        most=100,
    )
    field_saturation: float = setting(0.5, "`saturation`, for those six fields.", least=0.01)
    field_slope: float = setting(0.05, "`slope`, for the first five.", least=0, most=1)
    semantic_model: str = setting(
        "",
        "An ONNX embedding model, by hub name or folder, such as Xenova/all-MiniLM-L6-v2. "
        "Naming one turns on semantic search, which needs the semantic extra.",
        path="if found",
    )
    workers: int = setting(
        0, "Shards worked on at once. 0 is one for each core.", least=0, most=1024
    )
    shard_bytes: int = setting(
        8_000_000,
        "The text in a shard. A worker needs about 15 times as much memory.",
        least=1,
        most=500_000_000,
    )
