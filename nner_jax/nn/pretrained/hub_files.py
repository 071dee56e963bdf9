"""Opens the files of a Hugging Face model. The libraries are imported late."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import ml_dtypes  # noqa: F401 - Teaches NumPy, and so safetensors, bfloat16.
import numpy as np
import safetensors.numpy

from nner_jax.core.errors import InputError
from nner_jax.system.hub import Repository

_OLD_TOKENIZER_FILES = "vocab.txt vocab.json merges.txt sentencepiece.bpe.model bpe.codes".split()


class HubFiles(Repository):
    def settings(self) -> dict[str, Any]:
        path = self.find("config.json") or self.find("bert_config.json")
        if path is None:
            raise InputError(f"{self._name}: it has no config.json, so it is no model.")
        return _json_object(path)

    def config(self, family: str, settings: Mapping[str, Any]) -> Any:
        """`settings` with the family's defaults filled in."""
        known = {key: value for key, value in settings.items() if key != "model_type"}
        try:
            return _transformers().AutoConfig.for_model(family, **known)
        except Exception as error:  # transformers raises many kinds.
            raise InputError(f"{self._name}: its config.json is not valid ({error}).") from error

    def tokenizer(self, config: Any) -> Any:
        options: dict[str, Any] = {}
        stated = self.find("tokenizer_config.json")
        self.find("special_tokens_map.json")  # The library looks for it beside the others.
        modern = self.find("tokenizer.json")
        found = [modern] if modern else [*filter(None, map(self.find, _OLD_TOKENIZER_FILES))]
        if not found:
            raise self.lacks("neither a tokenizer.json nor a vocab.txt")
        if not (stated and "do_lower_case" in _json_object(stated)):
            options = _case_of(found[0])
        try:
            loaded = _transformers().AutoTokenizer.from_pretrained(
                found[0].parent, config=config, trust_remote_code=False, **options
            )
        except Exception as error:  # transformers raises many kinds.
            raise InputError(f"{self._name}: its tokeniser does not load ({error}).") from error
        if not hasattr(loaded, "backend_tokenizer"):
            raise InputError(
                f"{self._name}: its {type(loaded).__name__} has no fast form, which a model folder "
                "needs. Choose another model, such as FacebookAI/xlm-roberta-base."
            )
        return loaded

    def tensors(self) -> dict[str, np.ndarray]:
        readers = {"model.safetensors": _read_safetensors, "pytorch_model.bin": _read_pytorch}
        for name, read in readers.items():
            if path := self.find(name):
                return read(path)
            if index := self.find(f"{name}.index.json"):
                tensors: dict[str, np.ndarray] = {}
                for shard in self._shards(index):
                    tensors |= read(shard)
                return tensors
        raise self.lacks("neither model.safetensors nor pytorch_model.bin")

    def _shards(self, index: Path) -> Iterator[Path]:
        places = _json_object(index).get("weight_map")
        if not isinstance(places, dict):
            raise InputError(f"{index}: it has no weight_map.")
        for name in sorted(set(map(str, places.values()))):
            if Path(name).name != name or not (path := self.find(name)):
                raise self.lacks(f"no {name}, which {index.name} lists")
            yield path


def _json_object(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: not a JSON object ({error}).") from error


def _case_of(path: Path) -> dict[str, Any]:
    """What a tokeniser's own file says. The library would assume that a BERT is uncased."""
    if path.name == "vocab.txt":
        pieces = path.read_text("utf-8").split("\n")
        cased = sum(piece.istitle() and piece.isascii() for piece in pieces)
        return {"do_lower_case": cased < len(pieces) / 100}
    normalizer = _json_object(path).get("normalizer") if path.name == "tokenizer.json" else None
    if normalizer and normalizer.get("type") == "BertNormalizer":
        accents = normalizer["strip_accents"]
        return {"do_lower_case": normalizer["lowercase"], "strip_accents": accents}
    return {}


def _read_safetensors(path: Path) -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load_file(path)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: damaged ({error}). Download it again.") from error


def _transformers() -> ModuleType:
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")  # "PyTorch was not found"
    import transformers

    return transformers


def _read_pytorch(path: Path) -> dict[str, np.ndarray]:
    try:
        import torch
    except ImportError as error:
        raise InputError(
            f"{path}: only PyTorch reads this file. Install its CPU build, since its CUDA build "
            "overwrites JAX's NVIDIA libraries. Or convert the file where PyTorch is installed: "
            "transformers.AutoModel.from_pretrained(OLD).save_pretrained(NEW)."
        ) from error
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)  # Runs no pickled code.
        return {name: tensor.detach().float().numpy() for name, tensor in state.items()}
    except Exception as error:  # Unpickling raises many kinds.
        raise InputError(
            f"{path}: damaged, or it holds more than tensors ({type(error).__name__})."
        ) from error
