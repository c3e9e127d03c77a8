"""How many workers there are, and where. The keys for several machines are accelerate's."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from coevo.core import Settings, UserError


class LaunchSettings(Settings):
    name: Literal["single", "ddp", "zero2", "zero3"] = "single"
    processes: PositiveInt = 1
    """The workers of all machines together, a GPU each."""
    num_machines: PositiveInt = 1
    """The machines among which the workers are divided."""
    machine_rank: NonNegativeInt = 0
    """This machine's number. Machine 0 runs the flow."""
    main_process_ip: str = Field("127.0.0.1", min_length=1)
    """Machine 0's address or name."""
    main_process_port: int = Field(29500, ge=1, le=65534)
    """The port on machine 0 that the other machines connect to. They use the next one too."""

    @property
    def zero(self) -> int:
        return {"zero2": 2, "zero3": 3}.get(self.name, 0)

    @property
    def local_processes(self) -> int:
        return self.processes // self.num_machines

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name == "single" and self.processes > 1:
            raise UserError("launch.processes: launch=single is one process; use launch=ddp")
        if self.processes % self.num_machines:
            raise UserError(
                f"launch.processes: {self.processes} workers do not divide among "
                f"{self.num_machines} machines; give the total of all machines"
            )
        if self.machine_rank >= self.num_machines:
            raise UserError(
                f"launch.machine_rank: ranks run from 0 to {self.num_machines - 1}; "
                "lower it, or raise launch.num_machines"
            )
        return self
