"""Commands that a crawl's report offers for pasting. Each does only what it says."""

import shlex
from typing import NamedTuple

from msgspec.structs import asdict, replace

from orbcore.store.crawl_records import Seed, SeedOptions
from orbcore.store.folder import DataFolder


class Command(NamedTuple):
    """How this crawl was asked for."""

    folder: DataFolder
    flags: SeedOptions
    names_seeds: bool
    secret_seeds: set[str]  # as they are shown, which is not enough to fetch them

    def with_larger_budget(self, seed: Seed) -> str:
        """It names the seed only if this one did, as a seed that is named is remembered."""
        budget = seed.budget * 10
        if not self.names_seeds:
            return self._run([], replace(self.flags, max_pages=budget))
        if seed.url in self.secret_seeds:
            return f"run the same command with --max-pages {budget}"
        return self._run([seed.url], replace(self.flags, max_pages=budget))

    def for_other_seed(self, url: str, seed: Seed) -> str:
        """A crawl of another URL, which leaves out what this seed was told to."""
        exclude = (*(seed.options.exclude or ()), *(self.flags.exclude or ()))
        include = self.flags.include or seed.options.include
        return self._run([url], SeedOptions(include, tuple(dict.fromkeys(exclude))))

    def _run(self, urls: list[str], flags: SeedOptions) -> str:
        words = ["run", *urls]
        for name, value in asdict(flags).items():
            flag = "--host" if name == "hosts" else f"--{name.replace('_', '-')}"
            for one in value if isinstance(value, tuple) else [value]:
                if one is not None:
                    words += [flag, str(one)]
        return self.folder.command(shlex.join(words))


def how_to_remove(folder: DataFolder, prefix: str) -> str:
    return f"If they should go: {folder.command(f'remove --prefix {shlex.quote(prefix)}')}"
