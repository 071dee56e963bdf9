"""One file for each command that trains or consults a model, and what those share."""
