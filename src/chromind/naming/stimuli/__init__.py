"""The colours to be named: built in, or from tables, spectra and pictures."""
