import argparse
from importlib import import_module

from benchmarks.setup import install_peers

SUITES = {
    "crawl": "against a stock Scrapy CrawlSpider, and the pages that wget reaches",
    "run": "from URL to searchable, against wget2 and an indexer",
    "refresh": "a tenth of a crawl, and run --changed",
    "build": "import and build, against tantivy",
    "serve": "searches a second over HTTP",
    "query": "warm queries through the Python API",
    "facets": "totals, facets, filters and sorting on a million documents",
    "together": "two indexes searched as one, against one index of both",
    "relevance": "judged collections and sites, beside bm25s and tantivy",
    "fit": "the weights of the second stage, and what each signal adds",
    "main_text": "an article from the rest of a page that is alone on its site",
    "pagerank": "against igraph and NetworKit",
    "scale": "8 million passages, and a site of a million pages",
    "cluster": "crawls on Dask",
    "push": "to OpenSearch: relevance, speed, changes and kills",
    "resilience": "kills, recrawls and many slow hosts",
    "rebuilds": "killed builds and many publishes, under a reader",
    "prompt": "from a key to its hits at the prompt, through a pseudo-terminal",
    "first_hit": "how soon a first crawl of a slow site can be searched",
    "start": "one-shot commands, and the first run's compiling",
    "width": "every other command and call, on a small index and on large ones",
    "growth": "files, reading, facets and several indexes, through each interface, at two sizes",
}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    description="Runs orbseek and its peers in turn, and prints medians and ratios.",
    epilog="\n".join(f"{name:11}{meaning}" for name, meaning in SUITES.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
parser.add_argument(
    "--on", nargs="+", metavar="NAME", help="sites or corpora; each suite has its own default"
)
parser.add_argument("--rounds", type=int, default=3, help="runs of each side (default: 3)")
parser.add_argument("--seed", type=int, default=0, help="for sampling queries")
options = parser.parse_args()
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"no such suite: {', '.join(unknown)}")

install_peers()
for suite in options.suites or SUITES:
    print(f"\n## {suite}: {SUITES[suite]}", flush=True)
    import_module(f"benchmarks.{suite}").main(options)
