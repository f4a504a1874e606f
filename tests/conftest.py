"""Fixtures that any test may ask for by name."""

pytest_plugins = ["tests.fixtures.browser", "tests.fixtures.relay", "tests.fixtures.engine", "tests.fixtures.proxy"]
