"""Where steps run: the mesh of devices, what its hardware is good at, and the hosts that own it."""
