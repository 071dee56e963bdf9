"""The families of encoders, by `model_type`. Each translates its checkpoints into our layers."""

from nner_jax.pretrained.families.base import Family
from nner_jax.pretrained.families.bert import BertFamily
from nner_jax.pretrained.families.distilbert import DistilBertFamily
from nner_jax.pretrained.families.modern_bert import ModernBertFamily
from nner_jax.pretrained.families.roberta import RobertaFamily

FAMILIES: dict[str, type[Family]] = {
    "bert": BertFamily,
    "distilbert": DistilBertFamily,
    "modernbert": ModernBertFamily,
    "roberta": RobertaFamily,
    "xlm-roberta": RobertaFamily,
}
