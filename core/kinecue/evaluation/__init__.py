"""How good a model is: tests on labelled recordings, their figures, and a report."""
