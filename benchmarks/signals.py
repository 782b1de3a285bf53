"""What each signal of the default ranking adds: the change in the mean when it is turned off."""

import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.relevance import COLLECTIONS, COLLECTIONS_DIR, SITES, Trial

WITHOUT = {
    "nothing": "",
    "identifiers": "[search]\nidentifier_weight = 0\npart_weight = 1",
    "fragments": "[index]\nfragment_weight = 0",
    "headings": "[index]\nheading_weight = 0",
    "anchor text": "[index]\nanchor_weight = 0",
    "titles' extra weight": "[index]\ntitle_weight = 0\ntitle_repeats = 1",
    "templates": "[index]\nlearn_templates = false",
    "exact forms": "[search]\nexact_bonus = 0",
    "burstiness": "[search]\nburst = 0",
    "PageRank": "[rank]\nboost = 0",
}


def main(options) -> None:
    for measure, names in ("RR@10", SITES), ("nDCG@10", COLLECTIONS):
        scores = {signal: [] for signal in WITHOUT}
        for name in names:
            with tempfile.TemporaryDirectory() as scratch:
                trial, config = Trial(Path(scratch), measure), Path(scratch, "without.toml")
                trial.crawl(name) if name in SITES else trial.load(COLLECTIONS_DIR / name)
                for signal, toml in WITHOUT.items():
                    config.write_text(toml)
                    scores[signal].append(trial.built(config))
        whole = fmean(scores.pop("nothing"))
        print(f"Mean {measure} on {', '.join(names)}: {whole:.3f}")
        for signal, values in scores.items():
            print(f"  {signal:24}{whole - fmean(values):+.3f}", flush=True)
