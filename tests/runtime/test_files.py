import errno
import os
import tempfile
from pathlib import Path

import pytest

from symcal import InputError
from symcal.runtime.files import write_files
from symcal.runtime.scratch import scratch_folder


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("call", ["fsync", "replace"])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_files_are_replaced_together_or_not_at_all(tmp_path, monkeypatch, call, fault):
    real, calls = getattr(os, call), []

    def failing_at_the_third(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise fault
        return real(*arguments)

    for name in "ac":
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(os, call, failing_at_the_third)
    with pytest.raises(InputError if isinstance(fault, OSError) else KeyboardInterrupt):
        write_files({tmp_path / name: b"new" for name in "abcd"})
    assert contents(tmp_path) == {"a": "old", "c": "old"}
    write_files({tmp_path / name: b"new" for name in "abcd"})
    assert contents(tmp_path) == dict.fromkeys("abcd", "new")


def test_two_outputs_may_not_be_one_file(tmp_path):
    (tmp_path / "b").symlink_to("a")
    with pytest.raises(InputError, match="link to another"):
        write_files({tmp_path / "a": b"1", tmp_path / "b": b"2"})


def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(InputError, match=f"temporary folder {tmp_path}: no space left.*TMPDIR"), scratch_folder():
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not list(Path(tmp_path).iterdir())
