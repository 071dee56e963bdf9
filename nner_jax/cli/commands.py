"""Every command by its name. Its parameters are its flags; one without a default is required."""

from collections.abc import Callable

from nner_jax.cli import corpus_commands, model_commands, training_commands

CommandFunction = Callable[..., None]

TRAINING: tuple[CommandFunction, ...] = (
    training_commands.train,
    training_commands.pretrain,
    training_commands.audit,
)
COMPILING: tuple[CommandFunction, ...] = (
    *TRAINING,
    model_commands.evaluate,
    model_commands.predict,
    model_commands.suggest,
    model_commands.serve,
)
_OTHERS: tuple[CommandFunction, ...] = (
    corpus_commands.convert,
    corpus_commands.inspect,
    training_commands.preflight,
)
COMMANDS: dict[str, CommandFunction] = {
    command.__name__: command for command in (*COMPILING, *_OTHERS)
}
