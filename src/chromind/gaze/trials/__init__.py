"""From a file's samples to trials, each with its time on show, its variables and its picture."""
