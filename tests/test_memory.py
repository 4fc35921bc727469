"""The limits of control groups, on copies of the layouts that Linux shows."""

import sys

import pytest

from eatools import _memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
MB = 10**6
JOB_2 = {
    "memory.max": 300 * MB,
    "memory.current": 280 * MB,
    "memory.stat": f"anon {200 * MB}\nactive_file {30 * MB}\ninactive_file {50 * MB}",
}
JOB_1 = {
    "memory.limit_in_bytes": 300 * MB,
    "memory.usage_in_bytes": 280 * MB,
    "memory.stat": f"inactive_file 0\ntotal_inactive_file {80 * MB}",
}
LAYOUTS = {
    "Slurm": (
        "0::/slurm/job_7/step_0",
        {"slurm/job_7": JOB_2, "slurm/job_7/step_0": {"memory.max": "max"}},
    ),
    "the tighter of two": (
        "0::/a/b",
        {"a": {"memory.max": 900 * MB, "memory.current": 0}, "a/b": JOB_2},
    ),
    "Slurm, version 1": (
        "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/",
        {
            "memory/slurm/job_7": JOB_1,
            "memory/slurm/job_7/step_0": {"memory.limit_in_bytes": 2**63 - 4096},
            "memory/other": {"memory.limit_in_bytes": 1},
        },
    ),
    "container": ("0::/", {".": JOB_2}),
    "container, version 1": ("4:memory:/docker/abc", {"memory": JOB_1}),
    "job in a container": ("4:memory:/docker/abc/job", {"memory/job": JOB_1}),
}


@pytest.mark.parametrize(("own", "folders"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_room_left_in_every_enclosing_group_counts(tmp_path, monkeypatch, own, folders):
    for folder, files in folders.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / folder / name).write_text(f"{content}\n")
    (tmp_path / "own").write_text(f"{own}\n")
    monkeypatch.setattr(_memory, "_CGROUP", tmp_path)
    monkeypatch.setattr(_memory, "_OWN_GROUPS", tmp_path / "own")
    assert _memory.available_memory() == 100 * MB
    with pytest.raises(MemoryError, match="needs 150 MB of memory, but only 100 MB"):
        _memory.require_memory(150 * MB, "this", "ask for less")


def test_a_system_without_control_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(_memory, "_OWN_GROUPS", tmp_path / "absent")
    assert _memory.available_memory() > 100 * MB
