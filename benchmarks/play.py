"""From a video frame to its key press in a real window, beside MediaPipe's own time. It needs Xvfb and npm."""

import os
import time
from contextlib import closing
from itertools import islice

import numpy as np
from tests.desktop import Desktop
from tests.trackers import real_video, tracker_folder

import kinecue
from benchmarks.harness import duration, options
from kinecue.downloads import POSE_MODEL
from kinecue.layouts import as_layout
from kinecue.vision.pictures import Video
from kinecue.vision.tracker import PoseTracker
from kinecue_cli.playing import Play
from kinecue_client.capture import Frame
from kinecue_client.keys import parse_binding
from kinecue_client.keys.desktop import desktop_keyboard

KEYS = ["raise_arms=hold:w", "jump=space", "right_hand.up>0.2=up"]
JACKS = 96  # The frames in which a man does two jumping jacks.


class Timed:
    """MediaPipe's landmarker, which notes how long its last picture took."""

    def __init__(self, landmarker):
        self._landmarker, self.close = landmarker, landmarker.close

    def detect_for_video(self, image, stamp):
        start = time.perf_counter()
        result = self._landmarker.detect_for_video(image, stamp)
        self.seconds = time.perf_counter() - start
        return result


def measure(pictures, people, desktop, keyboard):
    """MediaPipe's seconds and ours for each frame, and for each one that pressed a key, until the window had it."""
    layout, frames, presses = as_layout("mediapipe"), [], []
    play = Play(kinecue.Model.load("starter"), layout, [parse_binding(key) for key in KEYS], keyboard)
    with closing(PoseTracker(layout, people, tracker_folder() / POSE_MODEL)) as tracker:
        tracker._landmarker = theirs = Timed(tracker._landmarker)
        for number, picture in enumerate(pictures):
            start, t = time.perf_counter(), number / 30
            play.step(Frame(t, *tracker.track(t, picture)))
            frames.append((theirs.seconds, time.perf_counter() - start - theirs.seconds))
            key = desktop.next_key(0.03)
            if key and key.startswith("+"):
                presses.append((theirs.seconds, time.perf_counter() - start - theirs.seconds))
            desktop.received()
    play.end()
    return np.array(frames), np.array(presses)


def main():
    parser = options(__doc__)
    parser.add_argument("--laps", type=int, default=10, help="how often the video is played")
    laps = parser.parse_args().laps
    with closing(Video(real_video(), "demo")) as video:
        one = [picture[:480, 300:940].copy() for _, picture in islice(video, JACKS)]
    two = [np.hstack([picture[:, 160:480]] * 2) for picture in one]

    print("\n### From a 640 × 480 picture to its key\n")
    print("| People | Until | Count | MediaPipe, median | Ours, median | Ours, 95th percentile |")
    print("|---|---|---|---|---|---|")
    desktop = Desktop().start()  # pynput stays connected until this process ends.
    os.environ["DISPLAY"] = desktop.name
    with desktop_keyboard(("f8",), print) as keyboard:
        for people, pictures in enumerate((one, two), 1):
            results = measure(pictures * laps, people, desktop, keyboard)
            for until, times in zip(("a frame is done", "a window has the key"), results, strict=True):
                figures = *np.median(times, axis=0), np.percentile(times[:, 1], 95)
                print(f"| {people} | {until} | {len(times)} | {' | '.join(map(duration, figures))} |", flush=True)


if __name__ == "__main__":
    main()
