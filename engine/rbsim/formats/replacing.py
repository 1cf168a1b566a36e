"""Writing files so that a failure leaves the old ones whole. Every writer goes through here."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

AnyPath = str | os.PathLike[str]


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Yield an empty file to write, which takes the place of `path` if the block ends without an error.

    A read-only file is refused with a PermissionError. A file that is replaced keeps its permissions, a new one follows
    the umask, and a symbolic link is written through.
    """
    with Drafts() as drafts, drafts.draft_of(path) as draft:
        yield draft


def check_writable(path: AnyPath) -> None:
    """Raise a PermissionError for a read-only file. A rename would replace it, as would any write by root."""
    if os.path.isfile(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        advice = "The file is read-only. Make it writable, or choose another name"
        raise PermissionError(errno.EACCES, advice, os.fspath(path))


class Drafts:
    """Files that belong together. At the end of its `with` block all take their places, or none does."""

    def __init__(self) -> None:
        self._targets: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def __enter__(self) -> Drafts:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._put_in_place()
        finally:
            for draft in self._targets:
                draft.unlink(missing_ok=True)
            for folder in self._new_folders:
                if not any(folder.iterdir()):
                    folder.rmdir()

    def make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            folder.mkdir()
            self._new_folders.append(folder)

    @contextmanager
    def draft_of(self, path: AnyPath, like: AnyPath | None = None) -> Iterator[Path]:
        """Yield the file to write. If `path` is new, it gets the permissions of `like`, where that exists."""
        if os.path.exists(path) and not os.path.isfile(path):
            yield Path(path)  # A pipe or a device is written to; a folder refuses by itself.
            return
        check_writable(path)
        target = Path(os.path.realpath(path))
        # Libraries choose a format by the suffix.
        draft = _unused_name(target, Path(path).suffix[:16])
        model = next((each for each in (target, like) if each and os.path.isfile(each)), None)
        with _blaming(path, draft):
            draft.touch(0o600 if model else 0o666, exist_ok=False)
            self._targets[draft] = target
            if model:
                _copy_permissions(model, draft)
            yield draft
            with draft.open("ab") as file:
                os.fsync(file.fileno())

    def _put_in_place(self) -> None:
        set_aside = []
        with ExitStack() as undo:
            for count, (draft, target) in enumerate(self._targets.items(), start=1):
                with _blaming(target, draft):
                    if not target.exists():
                        undo.callback(target.unlink, missing_ok=True)
                    elif count < len(self._targets):
                        set_aside.append(target.replace(_unused_name(target, ".old")))
                        undo.callback(set_aside[-1].replace, target)
                    draft.replace(target)
            undo.pop_all()
        for old in set_aside:
            old.unlink()


def _unused_name(beside: Path, suffix: str) -> Path:
    return beside.with_name(f".rbsim-{secrets.token_hex(8)}{suffix}")


def _copy_permissions(model: AnyPath, draft: Path) -> None:
    """Copy the group, owner, mode and access lists, as far as this user and this file system can."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, os.stat(model).st_gid)
            os.chown(draft, os.stat(model).st_uid, -1)
    with suppress(OSError):
        shutil.copystat(model, draft)


@contextmanager
def _blaming(path: AnyPath, draft: Path) -> Iterator[None]:
    """Have an error about a draft name the file that the user asked for."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, draft, os.fspath(draft)):
            raise
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
