# SPDX-License-Identifier: GPL-2.0
"""The shared guest, with modules loaded."""

import pytest

from probing import Probing


@pytest.fixture
def loaded(guest):
    guest.insmod("timetrace")
    return guest


@pytest.fixture
def probing(guest):
    return Probing(guest)
