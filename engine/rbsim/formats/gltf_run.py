"""A run as a glTF file."""


def write_gltf(*_: object) -> None:
    raise NotImplementedError
