"""What rbsim raises and warns. Each names the body at fault, and the time where there is one."""


class ModelError(ValueError):
    """A description that cannot be simulated."""

    def __init__(self, message: str, body: str | None = None) -> None:
        super().__init__(message)
        self.body = body


class SimulationError(RuntimeError):
    """A run that cannot start or go on."""

    def __init__(self, message: str, body: str | None = None, time: float | None = None) -> None:
        super().__init__(message)
        self.body = body
        self.time = time


class ModelWarning(UserWarning):
    """Something that can be simulated, but is probably not what was meant."""

    def __init__(self, message: str, body: str | None = None, time: float | None = None) -> None:
        super().__init__(message)
        self.body = body
        self.time = time
