"""Tables, spectra and score matrices, read into samples."""
