"""The warnings that `status` prints and the overview shows."""

from contextlib import suppress

import pytest

import orbseek
from orbcore.errors import DataError
from orbcore.store import history
from orbcore.store.folder import DataFolder
from tests.web import Reply, page


@pytest.mark.usefixtures("fast_crawls")
def test_warnings_tell_what_the_latest_runs_left_undone(serve):
    one = serve({"/": page("One", "zebra", ["/a"]), "/a": page("A", "gnu")})
    two = serve({"/": page("Two", "okapi")})
    orbseek.run([one.url(), two.url()])
    with pytest.raises(DataError):
        orbseek.rollback(to=99)
    orbseek.remove(one.url("/a"))
    status = orbseek.status()
    assert (status.warnings, status.indexed, status.stored) == ([], 2, 2)

    good, two.routes = two.routes, {"*": Reply(status=403)}
    orbseek.run()
    orbseek.build()
    (warning,) = orbseek.status().warnings
    assert warning.startswith("1 of 2 seeds failed")

    two.routes = good
    with suppress(KeyboardInterrupt), history.recording(DataFolder("orbseek-data"), "run"):
        raise KeyboardInterrupt  # as `schedule` does at its time limit
    orbseek.crawl()
    (warning,) = orbseek.status().warnings
    assert "The last run was stopped" in warning

    one.routes["/"] = Reply(page("One", "zebra"), delay=1)
    orbseek.run(max_seconds=0.1)
    (warning,) = orbseek.status().warnings
    assert "reached its time limit" in warning
