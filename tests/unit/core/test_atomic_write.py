import errno
import os
import stat

import pytest

from deltos_core.atomic_write import atomic_write, write_bytes_atomically


def test_atomic_write_keeps_old_content_on_failure(tmp_path):
    path = tmp_path / "fit.json"
    path.write_bytes(b"old")

    def write_and_fail():
        with atomic_write(path) as file:
            file.write(b"partial")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_fail()
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_atomic_write_follows_symlink_and_keeps_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    write_bytes_atomically(target, b"old", permissions=0o600)
    link.symlink_to(target)
    write_bytes_atomically(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_atomic_write_error_names_destination(tmp_path):
    path = tmp_path / "missing" / "fit.json"
    with pytest.raises(FileNotFoundError) as raised:
        write_bytes_atomically(path, b"")
    assert raised.value.filename == str(path)


def test_atomic_write_streams_to_pipe(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_bytes_atomically(path, b"data")
        assert reader.read() == b"data"


@pytest.mark.parametrize("filename", [None, "input.txt"])
def test_atomic_write_names_destination_unless_error_names_another_file(tmp_path, filename):
    path = tmp_path / "fit.json"
    with pytest.raises(OSError, match="File too large") as raised, atomic_write(path):
        raise OSError(errno.EFBIG, "File too large", filename)
    assert raised.value.filename == (filename or str(path))
    assert list(tmp_path.iterdir()) == []
