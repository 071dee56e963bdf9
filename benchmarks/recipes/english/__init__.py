"""The recipe of the model `english`.

build.py         the command, and the second stage
taught.py        the first stage, on a teacher's labels
text.py          the text of both
corrections.py   rules that mend a model's labels; annotated.py mends them by gold labels
inner_names.py   names inside names
written.py       made-up sentences, from frames.txt and the words in fillers.txt
scores.py        the figures of its card
"""
