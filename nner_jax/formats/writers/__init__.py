"""One file for each kind of output. `choosing` lists them."""
