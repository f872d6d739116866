"""Run every benchmark, each in a process of its own: `python -m benchmarks [--data FOLDER]`."""

import subprocess
import sys
from pathlib import Path

scripts = sorted(Path(__file__).parent.glob("[!_]*.py"))
names = [script.stem for script in scripts if '__name__ == "__main__"' in script.read_text(encoding="utf-8")]
failed = [name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]])]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
