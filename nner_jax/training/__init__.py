"""One run: what follows from its config and sources, its step, its loop and its checkpoints."""
