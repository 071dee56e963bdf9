"""A pipeline, or ready predictions, against gold annotations."""
