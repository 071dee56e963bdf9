"""How a host finds the others that it trains with."""

from typing import NamedTuple


class Joining(NamedTuple):
    """By JAX's detection of TPU pods and Slurm jobs, or at an address. Each field is a flag."""

    distributed: bool = False
    coordinator: str | None = None
    num_processes: int | None = None
    process_id: int | None = None

    @property
    def is_manual(self) -> bool:
        return (self.coordinator, self.num_processes, self.process_id) != (None, None, None)

    @property
    def has_other_hosts(self) -> bool:
        return self.distributed or self.is_manual
