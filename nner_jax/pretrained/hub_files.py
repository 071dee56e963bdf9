"""Fetches and opens the files of a Hugging Face model. Its libraries are imported only here."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - Teaches NumPy, and so safetensors, bfloat16.
import numpy as np
import safetensors.numpy

from nner_jax.errors import InputError

_OLD_TOKENIZER_FILES = ("vocab.txt", "vocab.json", "merges.txt", "sentencepiece.bpe.model")


class HubFiles:
    def __init__(self, name: str) -> None:
        self._name = name
        self._folder = Path(name).expanduser()
        self._hub_error = ""

    def settings(self) -> dict[str, Any]:
        path = self._find("config.json") or self._find("bert_config.json")
        if path is None and self._folder.is_dir():
            raise InputError(f"{self._name}: this folder has no config.json, so it is no model.")
        if path is None:
            raise InputError(
                f"{self._name}: no such file or folder, and the model hub did not give it "
                f"({self._hub_error}). Check the name and the network, or pass a local copy."
            )
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: not a JSON object ({error}).") from error

    def config(self, family: str, settings: Mapping[str, Any]) -> Any:
        """`settings` with the family's defaults filled in."""
        known = {key: value for key, value in settings.items() if key != "model_type"}
        try:
            return _transformers().AutoConfig.for_model(family, **known)
        except Exception as error:  # transformers raises many kinds.
            raise InputError(f"{self._name}: its config.json is not valid ({error}).") from error

    def tokenizer(self, config: Any) -> Any:
        options = {}
        stated = self._find("tokenizer_config.json")
        modern = self._find("tokenizer.json")
        found = [modern] if modern else [*filter(None, map(self._find, _OLD_TOKENIZER_FILES))]
        if not found:
            raise InputError(f"{self._name}: it has neither a tokenizer.json nor a vocab.txt.")
        if found[0].name == "vocab.txt" and not (
            stated and b"do_lower_case" in stated.read_bytes()
        ):
            # The library would assume lower case, which ruins cased models such as BioBERT.
            pieces = found[0].read_text("utf-8").split("\n")
            cased = sum(piece.istitle() and piece.isascii() for piece in pieces)
            options["do_lower_case"] = cased < len(pieces) / 100
        try:
            return _transformers().AutoTokenizer.from_pretrained(
                found[0].parent, config=config, trust_remote_code=False, **options
            )
        except Exception as error:  # transformers raises many kinds.
            raise InputError(f"{self._name}: its tokeniser does not load ({error}).") from error

    def tensors(self) -> dict[str, np.ndarray]:
        if path := self._find("model.safetensors"):
            try:
                return safetensors.numpy.load_file(path)
            except safetensors.SafetensorError as error:
                raise InputError(f"{path}: damaged ({error}). Download it again.") from error
        if path := self._find("pytorch_model.bin"):
            return _read_pytorch(path)
        raise InputError(f"{self._name}: it has neither model.safetensors nor pytorch_model.bin.")

    def _find(self, file: str) -> Path | None:
        if self._folder.is_dir():
            return self._folder / file if (self._folder / file).is_file() else None
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self._name, file))
        except (OSError, ValueError) as error:
            self._hub_error = type(error).__name__
            return None


def _transformers() -> Any:
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")  # "PyTorch was not found"
    import transformers

    return transformers


def _read_pytorch(path: Path) -> dict[str, np.ndarray]:
    try:
        import torch
    except ImportError as error:
        raise InputError(
            f"{path}: only PyTorch reads this file. Run `pip install '.[torch]'` in the nner-jax "
            "checkout, or convert it where PyTorch is installed: "
            "transformers.AutoModel.from_pretrained(OLD).save_pretrained(NEW)."
        ) from error
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)  # Runs no pickled code.
        return {name: tensor.detach().float().numpy() for name, tensor in state.items()}
    except Exception as error:  # Unpickling raises many kinds.
        raise InputError(
            f"{path}: damaged, or it holds more than tensors ({type(error).__name__})."
        ) from error
