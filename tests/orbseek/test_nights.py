"""Random nights of a changing site and random commands, against a model of three promises: no
mistake costs a recrawl, what was removed stays removed, and what a site withdraws leaves search.

For a long run: NIGHT_SEQUENCES=500 pytest tests/orbseek/test_nights.py
"""

import itertools
import json
import os
import re
import shutil
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from random import Random

import pytest

import orbseek
from orbseek.api.build import NotPublishedError
from tests.web import Reply, Site, page, redirect, robots

SEQUENCES, STEPS, EXPIRE_AFTER = int(os.environ.get("NIGHT_SEQUENCES", "2")), 24, 3
ONCE_FAILED = 185, 295, 394
WITHDRAWALS, REFUSALS = ("410", "noindex", "disallowed"), ("401", "403", "404")
NOTICE = page("Maintenance", "Back soon")
OUTAGES = {
    **{str(status): Reply(status=status) for status in (403, 404, 410, 500)},
    "notice": NOTICE,
    "themed notice": page("Maintenance", "Back soon", ["/", "/a/p1"]),
    "noindex": "<meta name=robots content=noindex>" + NOTICE,
    "login": redirect("/login", 302),
    "disallowed": None,
}


@dataclass
class Page:
    number: int
    path: str
    state: str = "ok"
    linked: bool = True
    edition: int = 0
    old_paths: list = field(default_factory=list)
    banned: bool = False
    troubled: int = 0  # the most runs that may have counted against it
    refused: int = 0  # the fewest that must have
    withdrawn: bool = False  # a run has seen that


class World:
    def __init__(self, chance, server):
        self.chance, self.server = chance, server
        self.pages, self.clock = [], itertools.count()
        self.has_stamps = chance.random() < 0.5
        self.outage = self.excluded = ""
        self.is_defaced = self.is_rolled_back = self.was_ever_defaced = self.may_show_spam = False
        self.refusals = 0
        server.routes = {"*": self.answer}
        self.configure()
        for _ in range(12):
            self.add()
        orbseek.run()

    # The site.

    def answer(self, hit):
        if hit.path == "/robots.txt":
            closed = [one.path for one in self.pages if one.state == "disallowed"]
            closed += ["/*"] if self.outage == "disallowed" else []
            return robots("User-agent: *\n" + "".join(f"Disallow: {path}$\n" for path in closed))
        if self.outage:
            return OUTAGES[self.outage]
        stamp = f"<footer>Made in {next(self.clock)} ms</footer>" if self.has_stamps else ""
        if hit.path == "/":
            return page("Home", "welcome", [one.path for one in self.pages if one.linked]) + stamp
        for one in self.pages:
            if hit.path in one.old_paths:
                return redirect(one.path)
            if hit.path == one.path and one.state.isdigit():
                return Reply(status=int(one.state))
            if hit.path == one.path:
                head = "<meta name=robots content=noindex>" if one.state == "noindex" else ""
                spam = "cheap pills for sale" if self.is_defaced else ""
                prose = " ".join(
                    f"w{Random(one.number * 99 + n).randrange(999)}" for n in range(30)
                )
                text = f"zebra key{one.number}x {prose} edition{one.edition}x {spam}"
                return head + page(f"Topic t{one.number}", text) + stamp
        return Reply(status=404)

    def some(self):
        return self.chance.sample(
            self.pages, self.chance.choice([1, 1, 2, len(self.pages) * 2 // 3])
        )

    def add(self):
        number = len(self.pages)
        self.pages.append(Page(number, f"/{self.chance.choice('ab')}/p{number}"))

    def edit(self):
        for one in self.some():
            one.edition += 1

    def withdraw(self):
        state, linked = self.chance.choice(WITHDRAWALS + REFUSALS), self.chance.random() < 0.5
        for one in self.some():
            one.state, one.linked = state, linked

    def unlink(self):
        for one in self.some():
            one.linked = False

    def restore(self):
        for one in self.some():
            one.state, one.linked = "ok", True

    def move(self):
        """A ban follows a page that moves by its fingerprint, which a stamp or an edit changes."""
        for one in self.some():
            if one.state == "ok" and not (one.banned or self.is_defaced):
                one.old_paths.append(one.path)
                one.path += "m"

    # The operator.

    def configure(self):
        exclude = [self.excluded] if self.excluded else []
        Path("orbseek.toml").write_text(f"[crawl]\nseeds = ['{self.server.url()}']\n{exclude = }")

    def is_wanted(self, one):
        return not (one.banned or (self.excluded and self.excluded in one.path))

    def run(self, **flags):
        before = self.stored()
        report = orbseek.run(**flags).build
        print(flags, report.summary)
        after = self.stored()
        for one in self.pages:
            is_reached = one.state == "ok" and one.linked and self.is_wanted(one)
            one.troubled += not is_reached or bool(flags)
            if one.state not in REFUSALS:
                one.refused = 0
            if one.state not in WITHDRAWALS:
                one.withdrawn = False
            if one.number in before and one.number not in after:
                has_moved = before[one.number] != one.path
                is_gone = one.state in (*WITHDRAWALS, "404") or has_moved
                assert is_gone or (not is_reached and one.troubled >= EXPIRE_AFTER), one
            if not flags and is_reached:
                assert after.get(one.number) == one.path, one
                one.troubled = 0
            if not flags and self.is_wanted(one) and before.get(one.number) == one.path:
                one.refused += one.state in REFUSALS
                one.withdrawn = one.state in WITHDRAWALS
        self.built(report)
        self.refusals = self.refusals + 1 if report.outcome == "refused" and not flags else 0
        is_held = self.is_rolled_back or (self.was_ever_defaced and "rolled back" in report.summary)
        assert is_held or self.refusals < EXPIRE_AFTER, report.summary
        return report

    def run_with_flag(self):
        flags = [{"include": "/a/"}, {"exclude": "p"}, {"max_pages": 3}, {"max_depth": 0}]
        self.run(**self.chance.choice(flags))

    def run_in_outage(self):
        if not any(self.is_wanted(self.pages[number]) for number in self.stored()):
            return  # on a site of one page, a notice looks like any other edit
        self.outage, before = self.chance.choice(list(OUTAGES)), self.export()
        for _ in range(self.chance.choice([1, EXPIRE_AFTER + 1])):
            report = orbseek.run()
            self.built(report.build)
            assert self.export() == before, self.outage
            assert report.outcome == "failed" or not self.stored(), self.outage
        self.outage = ""

    def build(self):
        before = self.export()
        try:
            self.built(orbseek.build())
        except NotPublishedError as refusal:
            self.built(refusal.report)
        assert self.export() == before

    def built(self, report):
        if report.outcome == "published":
            self.is_rolled_back = False
        if report.outcome != "refused":
            stored = self.stored()
            assert self.shown() == {
                one.number for one in self.pages if one.number in stored and self.is_wanted(one)
            }

    def narrow_or_mend(self):
        self.excluded = "" if self.excluded else self.chance.choice(["/a/", "/b/", "/p"])
        self.configure()
        self.build()

    def remove(self):
        if stored := self.stored():
            one = self.pages[self.chance.choice(sorted(stored))]
            if stored[one.number] == one.path:
                spelt = self.chance.choice(
                    [self.server.url(), self.server.url().replace("p:", "ps:")]
                )
                orbseek.remove(spelt + one.path[1:] + self.chance.choice(["", "/"]))
                one.banned = True
                assert self.stored().keys() == stored.keys() - {one.number}

    def lift(self):
        for one in self.pages:
            if one.banned:
                orbseek.remove(self.server.url(one.path), lift=True)
                one.banned = False

    def rollback(self):
        status = orbseek.status()
        if status.generations[0] != status.generation and not self.was_ever_defaced:
            orbseek.rollback()
            self.is_rolled_back = True
            for one in self.pages:  # it may bring back a page under a URL that it has left
                one.refused, one.withdrawn = 0, one.withdrawn and not one.old_paths

    def deface_or_clean(self):
        if self.is_defaced:
            self.is_defaced = False
            self.run()
            self.built(orbseek.build(force=True))
            self.may_show_spam = True  # in pages that the run could not fetch
        elif not self.was_ever_defaced and self.run().outcome != "refused":
            self.deface()

    def deface(self):
        if sum(one.state == "ok" and one.linked and self.is_wanted(one) for one in self.pages) > 8:
            self.is_defaced = self.was_ever_defaced = True
            self.may_show_spam = self.run().outcome != "published"
            if not self.may_show_spam:
                orbseek.rollback()
                self.is_rolled_back = True

    def backup(self):
        orbseek.backup("copy")
        Path("copy/removals.json").unlink(missing_ok=True)
        banned = {one.number for one in self.pages if one.banned}
        assert not banned & (self.shown("copy") | self.stored("copy").keys())
        assert self.shown("copy") >= self.shown()
        assert self.export("copy") == self.export()
        files = b"".join(path.read_bytes() for path in Path("copy").rglob("*") if path.is_file())
        assert not [number for number in banned if b"key%dx" % number in files]
        shutil.rmtree("copy")

    # What can be seen.

    def export(self, data=None):
        orbseek.export(file := BytesIO(), data)
        return {row["_id"]: row["text"] for row in map(json.loads, file.getvalue().splitlines())}

    def stored(self, data=None):
        """The path of each page, by its number; of two, the newer."""
        found = re.findall(r"(/\w/p(\d+)m*)", " ".join(self.export(data)))
        return {int(number): path for path, number in sorted(found)}

    def shown(self, data=None):
        with orbseek.open(data) as index:
            hits = index.search("zebra", 1000)
            return {int(re.search(r"/p(\d+)", hit.id)[1]) for hit in hits}

    def check(self):
        shown, stored = self.shown(), self.stored()
        for one in self.pages:
            assert not (one.banned and (one.number in shown or one.number in stored)), one
            assert not (one.number in shown and (one.withdrawn or one.refused >= EXPIRE_AFTER)), one
        with orbseek.open() as index:
            assert self.may_show_spam or not index.search("pills")


STEPS_BY_WEIGHT = {
    World.run: 12,
    World.withdraw: 4,
    **dict.fromkeys([World.edit, World.restore, World.narrow_or_mend, World.remove], 2),
    **dict.fromkeys([World.add, World.unlink, World.move, World.build, World.lift], 1),
    **dict.fromkeys([World.run_with_flag, World.run_in_outage, World.deface_or_clean], 2),
    **dict.fromkeys([World.rollback, World.backup], 1),
}


@pytest.mark.usefixtures("fast_crawls")
@pytest.mark.parametrize("seed", sorted({*range(SEQUENCES), *ONCE_FAILED}))
def test_the_promises_hold_night_after_night(seed):
    chance = Random(seed)
    with Site() as server:
        world = World(chance, server)
        for step in chance.choices([*STEPS_BY_WEIGHT], STEPS_BY_WEIGHT.values(), k=STEPS):
            print(step.__name__)  # shown if it fails
            step(world)
            world.check()
