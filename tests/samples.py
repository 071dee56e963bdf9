"""The same two sentences in every format, written out from the formats' descriptions."""

import json

TOKENS = [["The", "IL-2", "gene", "#", "café"], ["No", "T", "cells"]]
TEXTS = [" ".join(tokens) for tokens in TOKENS]
NESTED = [("IL-2 gene", "DNA"), ("IL-2", "protein"), ("T cells", "cell")]
FLAT = [NESTED[0], NESTED[2]]
BY_TOKEN = [[(1, 3, "DNA"), (1, 2, "protein")], [(1, 3, "cell")]]
BY_CHARACTER = [[(4, 13, "DNA"), (4, 8, "protein")], [(3, 10, "cell")]]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def array(records):
    return json.dumps(records, indent=1, ensure_ascii=False) + "\n"


def by_token(tokens_key, spans_key, span):
    return [
        {tokens_key: tokens, spans_key: [span(*each) for each in spans]}
        for tokens, spans in zip(TOKENS, BY_TOKEN, strict=True)
    ]


def by_character(spans_key, span, **fields):
    return [
        {
            "text": text,
            spans_key: [span(*each, text[each[0] : each[1]]) for each in spans],
            **fields,
        }
        for text, spans in zip(TEXTS, BY_CHARACTER, strict=True)
    ]


def label_studio_task(record):
    wrong = [{"type": "labels", "value": {"start": 0, "end": 2, "labels": ["wrong"]}}]
    annotations = [{"result": record["result"]}, {"result": wrong, "was_cancelled": True}]
    return {
        "data": {"text": record["text"]},
        "annotations": annotations,
        "predictions": [{"result": wrong}],
    }


def columns(rows):
    return rows.replace(" | ", "\n").replace(" || ", "\n\n") + "\n"


def named(*keys):
    return lambda *values: dict(zip(keys, values, strict=False))


def triple(start, end, label, text):
    return [start, end, label]


def label_studio_result(start, end, label, text):
    return {
        "type": "labels",
        "value": {"start": start, "end": end, "labels": [label], "text": text},
    }


OURS = by_character("entities", named("start", "end", "label", "text"))
DOCCANO = by_character("entities", named("start_offset", "end_offset", "label"), relations=[])
PRODIGY = by_character("spans", named("start", "end", "label"), answer="accept", tokens=[{"id": 0}])
PRODIGY.append({"text": "no", "spans": [{"start": 0, "end": 2, "label": "X"}], "answer": "reject"})
LABEL_STUDIO = list(map(label_studio_task, by_character("result", label_studio_result)))
SPERT = by_token("tokens", "entities", named("start", "end", "type"))
PYRAMID = by_token("tokens", "entities", lambda s, e, t: {"entity_type": t, "span": [s, e]})
ONEIE = by_token("tokens", "entity_mentions", named("start", "end", "entity_type"))
W2NER = by_token("sentence", "ner", lambda s, e, t: {"index": list(range(s, e)), "type": t})
GLINER = by_token("tokenized_text", "ner", lambda s, e, t: [s, e - 1, t])
FIRST = [[1, 2, "DNA"], [1, 1, "protein"]]
DYGIE = [{"doc_key": "d", "sentences": TOKENS, "ner": [FIRST, [[6, 7, "cell"]]]}]
BIAFFINE = [{"doc_key": "d", "sentences": TOKENS, "ners": [FIRST, [[1, 2, "cell"]]]}]
HUGGING_FACE = [
    {"tokens": TOKENS[0], "ner_tags": ["O", "B-DNA", "I-DNA", "O", "O"]},
    {"tokens": TOKENS[1], "ner_tags": ["O", "B-cell", "I-cell"]},
]
FOUR_LINES = (
    f"{TEXTS[0]}\nDT NN NN # NN\n1,3 G#DNA|1,2,1,2 G#protein\n\nYes\nUH\n\n\n"
    f"{TEXTS[1]}\nDT NN NNS\n1,3 cell\n\n"
)
THREE_LINES = f"{TEXTS[0]}\n1,3 G#DNA|1,2 G#protein\n\nYes\n\n\n{TEXTS[1]}\n1,3 cell\n\n"
LAYERED = columns(
    "The O O | IL-2 B-DNA B-protein | gene I-DNA O | # O O | café O O || "
    "No O O | T B-cell O | cells I-cell O"
).replace(" ", "\t")
CONLL03 = columns(
    "-DOCSTART- -X- -X- O || The DT I-NP O | IL-2 NN I-NP I-DNA | gene NN I-NP I-DNA | # # O O | "
    "café NN I-NP O || No DT I-NP O | T NN I-NP I-cell | cells NNS I-VP I-cell"
)
INDEXED = columns(
    "# a comment | 1 The O | 2 IL-2 B-DNA | 3 gene E-DNA | 4 # O | 5 café O || "
    "# another one | 1 No O | 2 T B-cell | 3 cells L-cell"
)

# By name: the format that must be detected, the content, and its entities.
SAMPLES = {
    "ours": ("jsonl", lines(OURS), NESTED),
    "doccano": ("doccano", lines(by_character("label", triple)), NESTED),
    "old-doccano": ("doccano", lines(by_character("labels", triple)), NESTED),
    "doccano-relations": ("doccano", lines(DOCCANO), NESTED),
    "prodigy": ("prodigy", lines(PRODIGY), NESTED),
    "label-studio": ("labelstudio", array(LABEL_STUDIO), NESTED),
    "spert": ("spert", array(SPERT), NESTED),
    "pyramid": ("pyramid", array(PYRAMID), NESTED),
    "oneie": ("oneie", lines(ONEIE), NESTED),
    "w2ner": ("w2ner", json.dumps(W2NER), NESTED),
    "gliner": ("gliner", array(GLINER), NESTED),
    "dygie": ("dygie", lines(DYGIE), NESTED),
    "biaffine": ("biaffine", lines(BIAFFINE), NESTED),
    "hugging-face": ("huggingface", lines(HUGGING_FACE), FLAT),
    "four-lines": ("mentions", FOUR_LINES, NESTED),
    "three-lines": ("mentions", THREE_LINES, NESTED),
    "layered": ("columns", LAYERED, NESTED),
    "conll03": ("columns", CONLL03, FLAT),
    "indexed": ("columns", INDEXED, FLAT),
}
