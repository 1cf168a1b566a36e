"""A run in a browser."""


def show() -> None:
    raise NotImplementedError
