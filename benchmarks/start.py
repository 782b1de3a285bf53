"""What starting costs: the very first run compiles the kernels, and later ones load them."""

import os
import tempfile
from statistics import median

from benchmarks.measure import timed
from benchmarks.setup import ORBSEEK, served


def main(options) -> None:
    for site in served(options.on or ["python", "java"]):
        with tempfile.TemporaryDirectory() as scratch:
            environment = os.environ | {"NUMBA_CACHE_DIR": f"{scratch}/kernels"}
            seconds = []
            for data in "first", "second", "third":
                run = timed(
                    ORBSEEK, "run", site.url, "--data", f"{scratch}/{data}", env=environment
                )
                # Piped queries use the compiled scorer, as the prompt does.
                script = f"echo example | '{ORBSEEK}' search --data '{scratch}/{data}'"
                seconds.append(run.seconds + timed("sh", "-c", script, env=environment).seconds)
            print(
                f"{site.name}: run and first query, three times: "
                + ", ".join(f"{s:.1f} s" for s in seconds)
            )
            for words in ["search", "read", "file", "--data", f"{scratch}/first"], ["--help"]:
                once = median(timed(ORBSEEK, *words).seconds for _ in range(5 * options.rounds))
                print(f"{site.name}: orbseek {words[0]} {once:.3f} s", flush=True)
