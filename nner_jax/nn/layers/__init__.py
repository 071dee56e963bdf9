"""Layers that encoders and heads share, and the merge of their weights."""
