# SPDX-License-Identifier: GPL-2.0
import pytest


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    """Tests name their files as a user would.  None may leave a temporary file behind."""
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(temporary))
    # The commands start hundreds of times, so compile them once, and not into the checkout.
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path.parent / "bytecode"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    yield
    assert not list(temporary.glob("timetrace-*"))
