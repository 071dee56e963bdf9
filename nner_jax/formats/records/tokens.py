"""Records that count tokens, as research code writes them."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, from_tokens, whole_number
from nner_jax.formats.fields import Record, first_item, items
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import flag
from nner_jax.formats.records.spans import Spans
from nner_jax.formats.tags import decode_tags, is_typed, name_tag
from nner_jax.text.tokeniser import is_inside_word

INCLUSIVE_TOOLS = ("gliner", "dygie", "biaffine")
TOKEN_TOOLS = ("spert", "pyramid", "oneie", "w2ner", "huggingface", *INCLUSIVE_TOOLS)


def counts_tokens(
    record: Record, text: Any, tokens_key: str, spans: Spans, tool: str, proven: set[str]
) -> bool:
    """Whether the offsets of a record with tokens count those, or the characters of its text.

    `proven` holds the answer, once a record of the file has shown it.
    """
    reading = spans.source.reading
    words = record[tokens_key]
    if (
        not isinstance(text, str)
        or "tokens" in reading.conventions
        or reading.format in TOKEN_TOOLS
    ):
        return True
    if reading.format or reading.conventions - {"inclusive", "exclusive"}:
        return False
    if words and isinstance(words[0], list):  # Sentences of tokens, or our offsets.
        return tool in TOKEN_TOOLS and "doc_key" in record
    if not spans.mentions or reading.purpose == "texts":
        return tool in TOKEN_TOOLS and (tool != "spert" or bool(spans.mentions))
    if "tokens" in proven:
        return True
    mentions = [_in_numbers(mention, spans.source) for mention in spans.mentions]
    fit_tokens = all(_fits_tokens(mention, words) for mention in mentions)
    fit_characters = all(_fits_characters(mention, text) for mention in mentions)
    if tool in TOKEN_TOOLS and not fit_characters:
        proven.add("tokens")
    elif "characters" in proven:
        return False
    elif fit_tokens != fit_characters:
        proven.add("tokens" if fit_tokens else "characters")
    elif tool not in TOKEN_TOOLS:
        raise spans.source.error(
            "it has both text and tokens, and its offsets may count either. "
            f"Say which: {flag('offsets', 'tokens')}, or codepoints."
        )
    return "characters" not in proven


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
    source = spans.source
    is_by_sentence = isinstance(first_item(record, key), list)
    sentences = record[key] if is_by_sentence else [record[key]]
    if not all(isinstance(sentence, list) for sentence in sentences):
        raise source.error(f'"{key}" must hold either tokens, or a list for each sentence.')
    tokens = list(chain.from_iterable(sentences))
    mentions = [_in_numbers(mention, source) for mention in spans.mentions]
    if _are_inclusive(mentions, tokens, spans, tool, proven):
        mentions = [mention._replace(end=mention.end + 1) for mention in mentions]
    if is_by_sentence:
        mentions = _in_their_sentences(mentions, spans, sentences, within=tool == "biaffine")
    if source.reading.purpose != "texts" and (tool == "huggingface" or not spans.used):
        for name in tag_keys(record, key):
            mentions += _tagged(record, name, len(tokens), source)
            spans.used.add((name,))
    parts_of_speech = items(record, "pos", source) if tool == "spert" else None
    return from_tokens(
        sentences, mentions, source, parts_of_speech or None, discontinuous=spans.discontinuous
    )


def _tagged(record: Record, key: str, token_count: int, source: Source) -> list[Mention]:
    tags = items(record, key, source)
    if len(tags) != token_count:
        raise source.error(f"it has {token_count} tokens but {len(tags)} tags.")
    strict = any(map(is_typed, tags)) or not (key == "ner_tags" or "O" in tags)
    return decode_tags([name_tag(tag, source, strict) for tag in tags], source)


def _in_numbers(mention: Mention, source: Source) -> Mention:
    if type(mention.start) is type(mention.end) is int:
        return mention
    return mention._replace(
        start=whole_number(mention.start, source), end=whole_number(mention.end, source)
    )


def _fits_tokens(mention: Mention, tokens: Sequence[Any]) -> bool:
    return mention.end <= len(tokens) and (not mention.text or quotes_tokens(mention, tokens))


def _fits_characters(mention: Mention, text: str) -> bool:
    if mention.text:
        return bool(text[mention.start : mention.end] == mention.text)
    return not (is_inside_word(text, mention.start) or is_inside_word(text, mention.end))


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
    edges = list(accumulate(map(len, sentences), initial=0))
    bounds: dict[int | None, tuple[int, int]] = dict(enumerate(pairwise(edges)))
    bounds[None] = 0, edges[-1]
    moved = []
    for mention, number in zip(mentions, spans.sentences, strict=True):
        first, stop = bounds.get(number, (0, 0))
        if within:
            mention = mention._replace(start=mention.start + first, end=mention.end + first)
        if not first <= mention.start < mention.end <= stop:
            counted = "within the sentence" if within else "over the document"
            raise spans.source.error(
                f"the span {brief(mention[:3])} lies outside its sentence; tokens count {counted}."
            )
        moved.append(mention)
    return moved
