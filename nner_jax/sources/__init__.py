"""What a run learns from, one kind a file, and how their batches are mixed."""
