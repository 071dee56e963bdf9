"""Fetches files from the Hugging Face hub. Its library is imported late."""

import os
from pathlib import Path

from nner_jax.core.errors import InputError
from nner_jax.system.paths import near_path

_COPY = "or pass a folder with a copy of the model"


def is_in_local_folder(name: str) -> bool:
    """Whether OWNER/NAME is meant as a path: OWNER is a folder here, or where runs go."""
    owner, slash, _ = name.partition("/")
    return bool(slash) and (owner == "runs" or os.path.exists(owner or "/"))


class Repository:
    """The files of a model: in a folder, or on the hub as "owner/model" or "owner/model@tag"."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._folder = Path(name).expanduser()
        self._repository, _, self._revision = name.partition("@")
        self.commit = ""  # Of a hub model, once a file has come. All later ones are from it too.

    def lacks(self, what: str) -> InputError:
        """The error for a missing file. `what` follows "it has", as in "no config.json"."""
        from huggingface_hub import constants

        if self.commit and constants.HF_HUB_OFFLINE:
            return InputError(f"{self._name}: HF_HUB_OFFLINE is set, and the cache has {what}.")
        return InputError(f"{self._name}: it has {what}.")

    def find(self, file: str) -> Path | None:
        """The local path of a file, which is downloaded if need be.

        None only if the model has no such file: a failed download must not pass for that.
        """
        if self._folder.is_dir():
            path = self._folder / file
            return path if path.is_file() else None
        if is_in_local_folder(self._name):  # The name of a private folder is not for the hub.
            raise InputError(f"{self._name}: no such file or folder.{near_path(self._name)}")
        from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

        revision = self.commit or self._revision or None
        try:
            known = self.commit and try_to_load_from_cache(self._repository, file, None, revision)
            if known:
                return Path(known) if isinstance(known, str) else None  # Or known to be absent.
            path = Path(hf_hub_download(self._repository, file, revision=revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:  # Its HTTP client's errors share no base with its own.
            # Offline, the cache is all that there is. A mirror's 404 does not say what is missing.
            if self.commit and (constants.HF_HUB_OFFLINE or _status(error.__cause__) == 404):
                return None
            raise InputError(f"{self._name}: {_explain(error)}.") from error
        self.commit = path.parents[file.count("/")].name
        return path


def _status(error: BaseException | None) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _explain(error: BaseException) -> str:
    """Why the hub gave no file, in the user's terms."""
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError):  # It wraps what went wrong.
        error = error.__cause__ or errors.OfflineModeIsEnabled()
    status = _status(error)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"it is not in the cache, and HF_HUB_OFFLINE is set. Unset that, {_COPY}"
    if isinstance(error, errors.GatedRepoError):
        return "the model is gated. Ask for access on its page on the hub, and set HF_TOKEN"
    if isinstance(error, errors.RevisionNotFoundError):
        return "the model has no such revision. Put a branch, a tag or a commit after the @"
    if isinstance(error, errors.HFValidationError):
        return "no such file or folder, and it is no name of a hub model, such as OWNER/MODEL"
    if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 404):
        return (
            "no such file or folder, and no such model on the hub. Check the name; for a private "
            "model, set HF_TOKEN"
        )
    if status == 429:
        return "the hub limits the rate of your requests. Wait a few minutes, or set HF_TOKEN"
    if status == 403:
        return f"the hub refuses access (HTTP 403). Check what HF_TOKEN permits, {_COPY}"
    if status:
        return f"the hub failed (HTTP {status}). Try again later, {_COPY}"
    return f"the download from the hub failed ({type(error).__name__}). Check the network, {_COPY}"
