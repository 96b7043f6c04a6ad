"""From the recordings of one participant to clean epochs and their amplitudes."""
