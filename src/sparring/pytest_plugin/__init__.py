"""`pytest --sparring`. pytest loads this in every project, so without the flag it loads no more."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("sparring").addoption
    add("--sparring", action="store_true", help="collect simulation files as tests")
    add("--sparring-all", action="store_true", help="add the standard tier")
    add("--sparring-full", action="store_true", help="add the standard and full tiers")
    add("--sparring-runs", type=int, metavar="N", help="trials of each simulation")
    add("--sparring-concurrency", type=int, default=8, metavar="N", help="trials at once")
    add("--sparring-variant", metavar="V", help="lay this variant over the config")
    add("--sparring-strict", action="store_true", help="fail on any `could not tell`")


def pytest_configure(config: pytest.Config) -> None:
    if any(map(config.getoption, ("sparring", "sparring_all", "sparring_full"))):
        from sparring.pytest_plugin.collection import Collector

        config.pluginmanager.register(Collector(config), "sparring-simulations")
