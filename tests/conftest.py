"""The options. pytest takes options only from a conftest.py this close to the root."""


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests that take minutes")


def pytest_configure(config):
    # Newer releases of xdist would start the files with the most tests first, not the longest.
    config.option.loadscopereorder = False


def pytest_collection_modifyitems(config, items):
    long = [] if config.getoption("--long") else [item for item in items if item.get_closest_marker("long")]
    config.hook.pytest_deselected(items=long)
    items[:] = [item for item in items if item not in long]
