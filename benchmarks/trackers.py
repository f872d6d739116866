"""How well a model that was trained on Kinect v1 serves other trackers.

With --data, the even subjects are tested, and without --model the odd ones train.
"""

from pathlib import Path

import kinecue
from benchmarks.conventions import CONVENTIONS, converted
from benchmarks.harness import options
from kinecue.evaluation.triggers import match_triggers
from kinecue.layouts import as_layout
from kinecue.messages import Transition
from kinecue.recognizer import recognize
from kinecue.synthetic import Person


def trigger_f1(model, recordings):
    right = fired = actions = 0
    for recording in recordings:
        messages = recognize(model, [recording])
        triggers = [(message.seq, message.to) for message in messages if isinstance(message, Transition) and message.to]
        right += sum(claim is not None for claim in match_triggers(recording.t, recording.spans, triggers))
        fired, actions = fired + len(triggers), actions + len(recording.spans)
    return 2 * right / (fired + actions)


def main():
    parser = options(__doc__)
    parser.add_argument("--model", type=Path, help="a model of the data's classes")
    arguments = parser.parse_args()
    if arguments.data:
        recordings = kinecue.read_recordings(arguments.data)
    else:
        recordings = [Person(seed).perform(["bow", "clap", "kick", "punch", "wave"] * 3) for seed in range(8)]
    even, odd = ([recording for recording in recordings if int(recording.subject) % 2 == odd] for odd in (0, 1))
    model = kinecue.Model.load(arguments.model) if arguments.model else kinecue.train(odd)
    own = trigger_f1(model, even)
    print(f"\n### Trackers\n\n| Layout | Trigger F1 | Change |\n|---|---|---|\n| kinect_v1 | {own:.3f} | |", flush=True)
    for layout in CONVENTIONS:
        if as_layout(layout).depth or not model.manifest.depth:
            f1 = trigger_f1(model, (converted(recording, layout) for recording in even))
            print(f"| {layout} | {f1:.3f} | {f1 - own:+.3f} |", flush=True)


if __name__ == "__main__":
    main()
