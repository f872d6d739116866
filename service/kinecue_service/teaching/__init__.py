"""Teaching over REST: examples in the store, and the jobs that train models on them."""
