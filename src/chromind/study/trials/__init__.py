"""What the trials of every template share: answers, markers and equipment."""
