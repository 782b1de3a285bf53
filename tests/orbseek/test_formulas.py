import re
import shlex
import subprocess

from click.testing import CliRunner

from orbseek.cli import app
from tests.corpus import ROOT

STEP = re.compile(r"^\$ ([^\n]*<<END\n.*?\nEND|[^\n]*)\n(.*?)(?=^\$ |^```)", re.M | re.S)


def printed_by(line):
    """In this process: a new one for each command would only load the same libraries again."""
    runs = [CliRunner().invoke(app, shlex.split(one)[1:]) for one in line.split(" && ")]
    assert [run.exit_code for run in runs] == [0] * len(runs), runs[-1].output
    return "".join(run.stdout for run in runs)


def test_the_manuals_commands_print_what_it_shows():
    steps, script = STEP.findall((ROOT / "docs" / "formulas.md").read_text()), ""
    assert len(steps) > 15
    for command, shown in steps:
        if command.startswith("orbseek "):
            subprocess.run(["bash", "-ec", script], check=True)  # it writes the command's files
            printed, script = printed_by(command), ""
        else:
            printed, script = "", f"{script}{command}\n"
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, printed, re.S), f"{command}\n{printed}"
