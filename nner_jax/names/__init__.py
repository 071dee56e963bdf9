"""What can be told from names alone, with no network: lists of them, and abbreviations."""
