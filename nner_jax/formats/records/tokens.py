"""Records that count tokens, as research code writes them."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from nner_jax.document import Document
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_tokens, whole_number
from nner_jax.formats.fields import Record, items
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import flag
from nner_jax.formats.records.spans import Spans
from nner_jax.formats.tags import decode_tags, is_typed, name_tag

INCLUSIVE_TOOLS = ("gliner", "dygie", "biaffine")
_TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label")


def tag_keys(record: Record, tokens_key: str) -> list[str]:
    """The keys that hold a tag for each token."""
    lists = {
        key: value
        for key, value in record.items()
        if key != tokens_key and isinstance(value, list) and value and type(value[0]) in (str, int)
    }
    if "ner_tags" in record:
        return ["ner_tags"]
    typed = [key for key, tags in lists.items() if any(map(is_typed, tags))]
    fitting = [key for key in lists if key == "tags" or len(lists[key]) == len(record[tokens_key])]
    usual = [key for key in _TAG_KEYS if key in fitting and "entities" not in record]
    return [key for key in typed if "chunk" not in key and "pred" not in key] or usual[:1]


def read_tokens(record: Record, key: str, spans: Spans, tool: str, proven: set[str]) -> Document:
    """`proven` holds the kind of ends, once a record of the file has shown it."""
    source, listed = spans.source, record[key]
    sentences = listed if listed and isinstance(listed[0], list) else [listed]
    if not all(isinstance(sentence, list) for sentence in sentences):
        raise source.error(f'"{key}" must hold either tokens, or a list for each sentence.')
    tokens = list(chain.from_iterable(sentences))
    mentions = [in_numbers(mention, source) for mention in spans.mentions]
    if _are_inclusive(mentions, tokens, spans, tool, proven):
        mentions = [mention._replace(end=mention.end + 1) for mention in mentions]
    if sentences is listed:
        mentions = _in_their_sentences(mentions, spans, sentences, tool == "biaffine")
    is_tagged = tool == "huggingface" or not spans.used
    for name in tag_keys(record, key) if is_tagged and source.reading.purpose != "texts" else ():
        tags = items(record, name, source)
        if len(tags) != len(tokens):
            raise source.error(f"it has {len(tokens)} tokens but {len(tags)} tags.")
        strict = any(map(is_typed, tags)) or not (name == "ner_tags" or "O" in tags)
        mentions += decode_tags([name_tag(tag, source, strict) for tag in tags], source)
        spans.used.add((name,))
    parts_of_speech = items(record, "pos", source) if tool == "spert" else None
    return from_tokens(
        sentences, mentions, source, parts_of_speech or None, discontinuous=spans.discontinuous
    )


def in_numbers(mention: Mention, source: Source) -> Mention:
    if type(mention.start) is type(mention.end) is int:
        return mention
    start, end = (whole_number(at, source) for at in mention[:2])
    return mention._replace(start=start, end=end)


def quotes_tokens(mention: Mention, tokens: Sequence[Any], extra: int = 0) -> bool:
    covered = "".join(map(str, tokens[mention.start : mention.end + extra]))
    return "".join(covered.split()) == "".join(str(mention.text).split())


def _are_inclusive(
    mentions: Sequence[Mention], tokens: Sequence[Any], spans: Spans, tool: str, proven: set[str]
) -> bool:
    stated = spans.source.reading.conventions & {"inclusive", "exclusive"}
    if stated or tool in INCLUSIVE_TOOLS or not mentions:
        return "exclusive" not in stated
    if all(mention.text and quotes_tokens(mention, tokens, 1) for mention in mentions):
        return not all(quotes_tokens(mention, tokens) for mention in mentions)
    if not spans.are_lists:
        return False
    if any(mention.start == mention.end for mention in mentions) and "exclusive" not in proven:
        proven.add("inclusive")
    elif any(mention.end == len(tokens) for mention in mentions) and "inclusive" not in proven:
        proven.add("exclusive")
    elif not proven & {"inclusive", "exclusive"}:
        raise spans.source.error(
            "nothing shows whether a span's second number is its last token or the one after. "
            f"Say which: {flag('offsets', 'inclusive')}, or exclusive."
        )
    return "inclusive" in proven


def _in_their_sentences(
    mentions: Sequence[Mention], spans: Spans, sentences: Sequence[list[Any]], within: bool
) -> list[Mention]:
    """Checks spans that are listed by sentence, and counts them over the document."""
    edges, moved = list(accumulate(map(len, sentences), initial=0)), []
    for mention, number in zip(mentions, spans.sentences, strict=True):
        first, stop = (0, edges[-1]) if number is None else [*edges[number : number + 2], 0, 0][:2]
        if within:
            mention = mention._replace(start=mention.start + first, end=mention.end + first)
        if not first <= mention.start < mention.end <= stop:
            counted = "within the sentence" if within else "over the document"
            raise spans.source.error(
                f"the span {brief(mention[:3])} lies outside its sentence; tokens count {counted}."
            )
        moved.append(mention)
    return moved
