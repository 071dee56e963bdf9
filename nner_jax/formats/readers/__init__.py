"""One file for each format that has a syntax of its own. `formats.detection` lists them."""
