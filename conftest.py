"""Shared by the tests and by nbval."""

import os
from tempfile import TemporaryDirectory


def pytest_configure(config):
    """Give each test run empty run folders, so that nothing passes on an earlier run's results."""
    reports = TemporaryDirectory()
    config.add_cleanup(reports.cleanup)
    os.environ["FVLIB_REPORTS"] = reports.name
