"""Why the model hub gave no file, in the user's terms."""

from huggingface_hub import errors

_COPY = "or pass a folder with a copy of the model"


def explain(error: BaseException) -> str:
    if isinstance(error, errors.LocalEntryNotFoundError):  # It wraps what went wrong.
        error = error.__cause__ or errors.OfflineModeIsEnabled()
    status = getattr(getattr(error, "response", None), "status_code", None)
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
