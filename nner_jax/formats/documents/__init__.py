"""Documents as people save them: web pages, e-mail, Word, PDF and subtitles.

A library extracts the text of each, and offsets point into that. Nothing is fetched or run.
"""
