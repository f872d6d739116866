"""The demo, and the examples that run against it. Two of them also stand in the README."""

import os
import pty
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest
from tests.clients.drivers import ROOT

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"


def from_readme(name):
    block = re.search(rf"<!-- examples/{name} -->\s*```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    assert block, f"README.md has no block marked <!-- examples/{name} -->"
    return block[1]


@contextmanager
def python(*arguments, env, stdout=subprocess.PIPE):
    with subprocess.Popen([sys.executable, *arguments], stdout=stdout, text=True, env=env) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def demo_in_a_terminal(env):
    screen, terminal = pty.openpty()
    with (
        os.fdopen(screen, encoding="utf-8") as lines,
        python("-m", "kinecue_cli", "demo", stdout=terminal, env=env) as demo,
    ):
        os.close(terminal)
        yield demo, lines


def line_with(text, lines):
    return next(line.strip() for line in lines if text in line)


@pytest.mark.parametrize("name", ["producer.py", "subscriber.py"])
def test_the_readme_shows_the_example_as_it_is(name):
    assert from_readme(name) == (EXAMPLES / name).read_text("utf-8")


def test_without_a_terminal_the_demo_ends_by_itself(run, tmp_path):
    done = run("demo", cwd=tmp_path, env=os.environ | {"KINECUE_TOKEN": "for-another-server"})
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("Recognised 5 of 5 synthetic gestures. Wrong triggers: 0.\n")
    assert done.stdout.count(" ends\n") == 5
    assert not list(tmp_path.iterdir())


def test_in_a_terminal_the_demo_opens_the_console_and_goes_on_for_the_examples():
    browser = {"BROWSER": "echo Browsing %s"}
    with demo_in_a_terminal(os.environ | browser) as (demo, screen), ExitStack() as stack:
        url = line_with("KINECUE_URL=", screen).rpartition("=")[2]
        assert f"Browsing {url}/#/live/demo" in line_with("Browsing", screen)
        assert "console/main.js" in httpx.get(url, trust_env=False).text
        subscriber, game, robot, producer = (
            stack.enter_context(python(EXAMPLES / f"{name}.py", env=os.environ | {"KINECUE_URL": url}))
            for name in ("subscriber", "game", "robot", "producer")
        )
        assert producer.wait(120) == 0
        assert line_with("hall: body 0 ends clap", subscriber.stdout)
        assert game.communicate(timeout=120)[0].endswith("The dragon is beaten.\n")
        assert line_with("back away", robot.stdout) == "back away: saw bow"

        (server,) = psutil.Process(demo.pid).children()
        demo.terminate()
        assert (demo.wait(60), server.is_running()) == (0, False)
        assert line_with("stop", robot.stdout) in ("stop: the stream is lost", "stop: saw raise_arms")
