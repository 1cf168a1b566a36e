"""What rbsim raises and warns. Each names the body at fault, and the time where there is one."""

import enum


class WarningCode(enum.StrEnum):
    """The kind of a ModelWarning. Programs can rely on these, and not on a warning's words."""

    OTHER = enum.auto()
    MESH_NOT_SOLID = enum.auto()
    IMPOSSIBLE_INERTIA = enum.auto()
    START_OVERLAP = enum.auto()
    MECHANISM_OVERLAP = enum.auto()
    DEEP_OVERLAP = enum.auto()
    CONTACT_UNSOLVED = enum.auto()
    NOT_GLUED = enum.auto()
    NOT_ASLEEP = enum.auto()
    START_SPEED_CHANGED = enum.auto()
    WHEEL_SATURATED = enum.auto()
    PATH_MISSED = enum.auto()
    CRAFT_LOST = enum.auto()
    PLANET_HIT = enum.auto()
    NOTHING_CONSERVED = enum.auto()
    BATCH_FAILED = enum.auto()
    GOAL_MISSED = enum.auto()
    FIT_UNFINISHED = enum.auto()
    FIT_POOR = enum.auto()
    FIT_UNDETERMINED = enum.auto()
    FILE_FLAW = enum.auto()
    FILE_REPAIRED = enum.auto()
    MESH_NOT_FOUND = enum.auto()
    NOT_EXPORTED = enum.auto()
    NOT_IMPORTED = enum.auto()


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
    """Something that can be simulated, but is probably not what was meant. `code` says which kind of thing."""

    def __init__(
        self, message: str, body: str | None = None, time: float | None = None, code: str = WarningCode.OTHER
    ) -> None:
        super().__init__(message)
        self.body = body
        self.time = time
        self.code = code
