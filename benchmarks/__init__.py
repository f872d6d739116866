"""Speed and memory of each feature, beside a peer or a floor measured in the same run."""
