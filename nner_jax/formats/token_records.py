"""The JSON of research code, which counts tokens."""

from typing import Any

from nner_jax.document import Document
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_tokens, whole_number
from nner_jax.formats.fields import Record, field, fields, items, row
from nner_jax.formats.offsets import Mention
from nner_jax.formats.tags import decode_tags, name_tag


def parse_spert(record: Record, source: Source) -> Document:
    mentions = []
    for entity in items(record, "entities", source):
        named = (
            "label"
            if isinstance(entity, dict) and "type" not in entity and "label" in entity
            else "type"
        )
        mentions.append(Mention(*fields(entity, f"start end {named}", source)))
    return _sentence(record, "tokens", mentions, source, items(record, "pos", source) or None)


def parse_pyramid(record: Record, source: Source) -> Document:
    mentions = []
    for entity in items(record, "entities", source):
        span, label = fields(entity, "span entity_type", source)
        start, end = row(span, "start, end", source)
        mentions.append(Mention(start, end, label))
    return _sentence(record, "tokens", mentions, source)


def parse_oneie(record: Record, source: Source) -> Document:
    mentions = [
        Mention(*fields(entity, "start end entity_type", source))._replace(text=entity.get("text"))
        for entity in items(record, "entity_mentions", source)
    ]
    return _sentence(record, "tokens", mentions, source)


def parse_w2ner(record: Record, source: Source) -> Document:
    entities, mentions = items(record, "ner", source), []
    for entity in entities:
        index = sorted({whole_number(at, source) for at in field(entity, "index", list, source)})
        if not index:
            raise source.error('an entity\'s "index" is empty.')
        if index[-1] - index[0] < len(index):
            mentions.append(Mention(index[0], index[-1] + 1, field(entity, "type", str, source)))
    tokens = field(record, "sentence", list, source)
    return from_tokens([tokens], mentions, source, discontinuous=len(entities) - len(mentions))


def parse_gliner(record: Record, source: Source) -> Document:
    mentions = [_inclusive(span, source) for span in items(record, "ner", source)]
    return _sentence(record, "tokenized_text", mentions, source)


def parse_dygie(record: Record, source: Source) -> Document:
    return _by_sentence(record, "ner", source, counted_within=False)


def parse_biaffine(record: Record, source: Source) -> Document:
    return _by_sentence(record, "ners", source, counted_within=True)


def parse_hugging_face(record: Record, source: Source) -> Document:
    tags = field(
        record, "ner_tags" if "tags" not in record or "ner_tags" in record else "tags", list, source
    )
    tokens = field(record, "tokens", list, source)
    if len(tags) != len(tokens):
        raise source.error(f"it has {len(tokens)} tokens but {len(tags)} tags.")
    mentions = decode_tags([name_tag(tag, source) for tag in tags], source)
    return from_tokens([tokens], mentions, source)


def _sentence(
    record: Record, key: str, mentions: list[Mention], source: Source, tags: list[str] | None = None
) -> Document:
    tokens = field(record, key, list, source)
    _refuse_unread_spans(record, mentions, source)
    return from_tokens([tokens], mentions, source, tags)


def _refuse_unread_spans(record: Record, mentions: list[Mention], source: Source) -> None:
    """Entities under another dialect's key would be lost, and their ends are anyone's guess."""
    for key in () if mentions else ("ner", "ners", "spans", "entities", "entity_mentions"):
        if isinstance(record.get(key), list) and any(record[key]):
            raise source.error(
                f'"{key}" fits no known format with these other keys; see docs/formats.md.'
            )


def _inclusive(span: Any, source: Source, offset: int = 0) -> Mention:
    start, last, label = row(span, "first, last, label", source)
    start, last = whole_number(start, source), whole_number(last, source)
    return Mention(offset + start, offset + last + 1, label)


def _by_sentence(record: Record, key: str, source: Source, counted_within: bool) -> Document:
    sentences = field(record, "sentences", list, source)
    spans = items(record, key, source) or [[] for _ in sentences]
    if len(spans) != len(sentences) or not all(isinstance(x, list) for x in sentences + spans):
        raise source.error(f'"sentences" and "{key}" must each hold one list for each sentence.')
    mentions, first = [], 0
    for tokens, own in zip(sentences, spans, strict=True):
        for span in own:
            mention = _inclusive(span, source, first if counted_within else 0)
            if not first <= mention.start < mention.end <= first + len(tokens):
                counted = "within the sentence" if counted_within else "over the document"
                raise source.error(
                    f'{brief(span)} lies outside its sentence; "{key}" counts tokens {counted}.'
                )
            mentions.append(mention)
        first += len(tokens)
    _refuse_unread_spans(record, mentions, source)
    return from_tokens(sentences, mentions, source)
