def pytest_configure(config):
    """pytest loads this file for `pytest --agent=...` too, which needs none of the tests' fixtures or packages."""
    if not config.getoption("--agent"):
        config.pluginmanager.import_plugin("tests.fixtures")
        config.pluginmanager.import_plugin("tests.model_server")
