"""Disks without `flock`, such as some that clusters share."""

import errno
import os
import re
import subprocess
import sys

import pytest

from coordtui import InputError

fcntl = pytest.importorskip("fcntl")


def refuse_locks(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_folder_from_another_disk_takes_one_writer_at_a_time(play, tmp_path, monkeypatch, number):
    play(out=tmp_path, runs=1, conditions=["calm"])
    refuse_locks(monkeypatch, number)
    refused = []

    def second_writer(done, total):
        with pytest.raises(InputError, match="marked as being written") as refusal:
            play(out=tmp_path)
        refused.append(refusal)

    assert play(out=tmp_path, runs=2, conditions=["calm"], progress=second_writer).reused == len(refused) == 1
    assert play(out=tmp_path).reused == 2


def test_a_kill_on_this_machine_needs_no_repair(play, tmp_path, monkeypatch):
    dying = "import filelock, os, sys; lock = filelock.SoftFileLock(sys.argv[1]); lock.acquire(); os._exit(0)"
    subprocess.run([sys.executable, "-c", dying, tmp_path / ".lock-marker"], check=True)
    (tmp_path / ".draft-0123456789ab").write_text("half a shard")
    refuse_locks(monkeypatch, errno.ENOSYS)
    play(out=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} <= {"manifest.json", "shards", ".lock"}


@pytest.mark.parametrize("has_locks", [False, True])
def test_a_kill_on_another_machine_is_mended_by_the_printed_command(play, tmp_path, monkeypatch, has_locks):
    play(out=(folder := tmp_path / "my $runs"), runs=1)
    (folder / ".lock-marker").write_text("4242\nnode-17\n")
    if not has_locks:
        refuse_locks(monkeypatch, errno.ENOLCK)
    with pytest.raises(InputError, match="If that process has ended") as refusal:
        play(out=folder)
    subprocess.run(re.search("rm .*", str(refusal.value))[0], shell=True, check=True)
    assert play(out=folder).reused == 2


def test_any_other_failure_names_the_folder(play, tmp_path, monkeypatch):
    refuse_locks(monkeypatch, errno.EIO)
    with pytest.raises(InputError, match="cannot be locked for writing: Input/output error"):
        play(out=tmp_path)
