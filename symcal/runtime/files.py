"""Writing files so that a failure leaves the old ones as they were."""

import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from symcal.errors import InputError


def check_target(path: Path) -> None:
    """Refuse early what could not be written."""
    try:
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a regular file'}")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise InputError(f"cannot write {path}: permission denied")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all files beside their targets first, and only then move them into place. Links are followed."""
    drafts: dict[Path, Path] = {}
    path = None
    try:
        for path, content in contents.items():
            check_target(path)
            target = Path(os.path.realpath(path))
            drafts[target] = draft = target.with_name(f".symcal-{secrets.token_hex(8)}")
            with open(draft, "xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
        for path, draft in drafts.items():
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
