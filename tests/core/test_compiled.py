import os
import subprocess
import sys

import pytest

KERNELS = """
import constants
from constants import EDGES
from kinecue.compiled import kernel

@kernel()
def inner():
    return EDGES[0] + constants.OFFSET

@kernel()
def outer():
    return inner()

print(outer())
"""


def test_a_cached_kernel_follows_the_constants_of_other_files(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    for edge, offset in (1, 10), (2, 10), (2, 20):
        (tmp_path / "constants.py").write_text(f"import numpy as np\nEDGES = np.array([{edge}])\nOFFSET = {offset}")
        done = subprocess.run([sys.executable, "-B", "kernels.py"], cwd=tmp_path, capture_output=True, check=True)
        assert int(done.stdout) == edge + offset


TRAIN = """
import os, sys
if sys.argv[1:]:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import kinecue
from kinecue.synthetic import Person
print(kinecue.train(Person(1).examples(["wave", "squat"]), settings={"effort": 0.2}).digest)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can bind a process to a core.")
def test_a_seed_gives_one_model_on_any_number_of_cores_and_with_or_without_cached_kernels(tmp_path):
    unbound = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    environment = unbound | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, *later = (
        subprocess.check_output([sys.executable, "-c", TRAIN, *cores], env=environment) for cores in ([], [], ["one"])
    )
    assert later == [first, first]


COMMAND = """
from kinecue_cli.main import app, main

@app.command()
def count():
    import kernels

main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
def test_a_terminal_is_told_why_the_first_run_waits_and_later_runs_say_nothing(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "constants.py").write_text("import numpy as np\nEDGES = np.array([1])\nOFFSET = 1")
    reader, terminal = os.openpty()
    for _ in range(2):
        subprocess.run([sys.executable, "-c", COMMAND, "count"], cwd=tmp_path, stderr=terminal, check=True)
    said = os.read(reader, 4096).decode().splitlines()
    os.close(reader)
    os.close(terminal)
    assert said == ["Compiling for this processor. That happens once, and can take a minute."]
