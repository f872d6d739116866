"""What goes out to others than the producer: the log's feed, presence and live views."""
