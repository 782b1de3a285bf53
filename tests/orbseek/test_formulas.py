import os
import re
import subprocess
from pathlib import Path

from tests.corpus import COMMAND, ROOT

STEP = re.compile(r"^\$ ([^\n]*<<END\n.*?\nEND|[^\n]*)\n(.*?)(?=^\$ |^```)", re.M | re.S)


def test_the_manuals_commands_print_what_it_shows():
    steps = STEP.findall((ROOT / "docs" / "formulas.md").read_text())
    script = "".join(f"{command}\necho '<next>'\n" for command, _ in steps)
    surroundings = {**os.environ, "PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], env=surroundings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(steps) > 15
    for (command, shown), printed in zip(steps, done.stdout.split("<next>\n")[:-1], strict=True):
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, printed, re.S), f"{command}\n{printed}"
