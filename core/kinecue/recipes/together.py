"""Trains a model's judge and its `multiscale` detector at the same time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from kinecue.method import Progress, Settings, Trained
from kinecue.model_file import Section


def train_together(
    detector: Callable[[Progress], Trained],
    judge: Callable[[Progress], Section],
    settings: Settings,
    progress: Progress,
) -> Trained:
    """The detector's sections and the section `judge`, or for clips only, just the latter.

    The judge takes a second thread, since its time goes to kernels and matrix products that release the interpreter's
    lock. The two share no random state, so the model is the same on any number of cores. Only the detector, which takes
    longer, reports progress: the caller hears from one thread.
    """
    if settings.clips_only:
        return Trained({"judge": judge(progress)})
    # It loads on first use, and two threads that import parts of SciPy at once can meet a half-loaded module.
    import_module("kinecue.methods.multiscale.training.fit")
    with ThreadPoolExecutor(1) as pool:
        judging = pool.submit(judge, lambda stage, done: None)
        sections, forecast = detector(progress)
        progress("Learning to judge clips", 0)
        return Trained({**sections, "judge": judging.result()}, forecast)
