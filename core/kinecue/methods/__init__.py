"""One folder per algorithm. They never import each other: `kinecue.recipes` combines them."""
