import subprocess
import sys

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
