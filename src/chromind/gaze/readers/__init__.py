"""One reader for each kind of file that trackers write."""
