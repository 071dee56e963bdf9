"""The recipe of the model `biomedical`: build.py, with its corpora and its new names."""
