"""The private parts of pytest, pytest-xdist and Python that we use are still what we take them for."""

import concurrent.futures.thread
import inspect

import pytest
from xdist import dsession, plugin, remote, workermanage
from xdist.scheduler import LoadScheduling

from pytest_archeval.plugin import internals

REMEDY = "{} has changed: mend {}, and the upper bound in pyproject.toml"


def test_pytests_parts(request):
    @pytest.fixture(autouse=True, name="renamed")
    def fixture():
        pass

    remedy = REMEDY.format("pytest", "plugin/internals.py")
    found = internals.fixtures_of([type("Plugin", (), {"fixture": fixture})])
    assert list(found) == ["renamed"] and internals.is_autouse(found["renamed"]), remedy
    assert internals.sees_fixture(request.node, "tmp_path"), remedy
    assert not internals.sees_fixture(request.node, "renamed"), remedy
    assert isinstance(internals.skip_at_item("why"), pytest.skip.Exception), remedy
    assert list(inspect.signature(request.session._setupstate.teardown_exact).parameters) == ["nextitem"], remedy
    assert hasattr(request.config.pluginmanager.rewrite_hook, "find_spec"), remedy


def test_pytests_junit_writer_takes_properties(pytester):
    config = pytester.parseconfigure("--junitxml=junit.xml")
    internals.add_junit_property(config, "name", "value")
    written = [getattr(each, "global_properties", None) for each in config.pluginmanager.get_plugins()]
    assert [("name", "value")] in written, REMEDY.format("pytest", "plugin/internals.py")


@pytest.mark.parametrize(
    ("owner", "used"),
    [
        (dsession.DSession, ["self._clone_node(node)", "self._active_nodes", "self.nodemanager", "self.shouldstop"]),
        (workermanage.NodeManager, ["self.roots"]),
        (workermanage.WorkerController, ["make_reltoroot(", "def send_runtest_some(", "def shutting_down("]),
        (workermanage, ["def parse_tx_spec_config(config", '"pyexecnetcache"']),
        (remote.WorkerInteractor, ["self.channel", "self.item_index", '"runtest_protocol_complete"', '"indices"']),
        (LoadScheduling, ["def _check_nodes_have_same_collection(", "self.node2pending", "self.node2collection"]),
        (plugin, ['config.getoption("dist") != "no" and bool(config.getoption("tx"))']),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_xdists_parts(owner, used):
    source = inspect.getsource(owner)
    assert [part for part in used if part not in source] == [], REMEDY.format("xdist", "plugin/xdist/internals.py")


def test_pythons_list_of_executor_threads():
    source = inspect.getsource(concurrent.futures.thread._python_exit)
    assert "_threads_queues" in source, "Python has changed: mend `_let_python_exit` in trial/supervision.py"
