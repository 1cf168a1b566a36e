"""Playing a saved run or a log on a robot."""

CLASSES: tuple[type, ...] = ()
