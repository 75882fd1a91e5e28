"""What Docker adds to the contract of test_sandbox.py: images, clean-up, remote engines and the choice of sandbox."""

import json
import socket
import subprocess
import sys
import uuid
from contextlib import closing

import docker
import pytest

from pytest_archeval.sandbox import bubblewrap
from pytest_archeval.sandbox.choice import Sandboxes
from pytest_archeval.sandbox.docker.daemon import LABEL, Daemon
from pytest_archeval.sandbox.docker.sdk_internals import attached_connection
from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from pytest_archeval.schema.setting import Setting
from pytest_archeval.trial.workspace import Workspace
from pytest_archeval.verifier.pool import VerifierPool
from tests.project import FILES
from tests.system import eventually
from tests.test_sandbox import bash, start

pytest_plugins = ["tests.engine"]
pytestmark = pytest.mark.xdist_group("docker")
DOCKER = "--archeval-sandbox=docker"
IN_DOCKER = 'assert trial.run("test -e /.dockerenv").exit_code == 0; submit(8)'


def unmeasured(project, name="toy"):
    """A challenge of which the cache of measurements knows nothing."""
    return project.challenge(name, {"salt": uuid.uuid4().hex})


@pytest.fixture
def without_bubblewrap(monkeypatch):
    monkeypatch.setattr(bubblewrap, "_programs", lambda: ["false"])


@pytest.mark.parametrize("directory", ["adapters/script/template", "adapters/scalesim/template"])
def test_a_design_scores_the_same_in_both_sandboxes(engine, directory):
    def evaluate(sandbox):
        with VerifierPool(sandbox) as verifiers:
            verifier = verifiers.verifier(Challenge.load(SUITE / directory, Adapters()))
            assert verifier.simulator.backend.name == sandbox
            evaluation = verifier.verify(verifier.reference, cached=False)
        return verifier.parts, evaluation.workloads, evaluation.score

    *_, score = in_docker = evaluate("docker")
    assert score > 1 and in_docker == evaluate("bwrap")


def test_trials_run_in_every_setting_and_leave_no_container(engine, project):
    unmeasured(project)
    project.agent(IN_DOCKER)
    run = project.run("--agent=mine", DOCKER)
    assert [(result["score"], result["agent_error"]) for result in run.results] == [(2.0, None)] * 3
    assert not engine.containers()


def test_a_container_is_labelled_and_limited_and_gets_nothing_of_the_host(engine, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps({"proxies": {"default": {"httpProxy": "http://me:hush@proxy"}}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with closing(Sandboxes("docker")) as sandboxes, start(sandboxes.backend) as sandbox:
        assert "hush" not in bash(sandbox, "env").output
        status = bash(sandbox, "grep -e CapBnd -e NoNewPrivs /proc/self/status").output
        assert status.split()[1::2] == ["0" * 16, "1"]
        (container,) = engine.containers()
        limits = engine.api.inspect_container(container)["HostConfig"]
    assert LABEL in container["Labels"] and not container["Mounts"]
    assert min(limits[name] for name in ("Memory", "PidsLimit", "NanoCpus")) > 0


def test_a_sandbox_that_is_asked_for_again_is_booted_ahead(engine):
    def use_a_sandbox():
        """Returns text that holds the id of its container."""
        with start(sandboxes.backend) as sandbox:
            return bash(sandbox, "cat /proc/self/mountinfo").output

    def spares():
        return [each["Id"] for each in engine.containers() if each["State"] == "running" and each["Id"] not in used]

    with closing(Sandboxes("docker")) as sandboxes:
        used = use_a_sandbox() + use_a_sandbox()
        (spare,) = eventually(spares)
        assert spare in use_a_sandbox()


def test_a_new_challenge_adds_one_small_layer(engine, project):
    def layers(name):
        before = {image["Id"] for image in engine.api.images()}
        with VerifierPool("docker") as verifiers:
            verifiers.verifier(Challenge.load(unmeasured(project, name), Adapters())).baseline()
        return [engine.api.history(image["Id"])[0] for image in engine.api.images() if image["Id"] not in before]

    layers("first")
    (added,) = layers("second")
    assert 0 < added["Size"] < 10_000


def test_a_killed_worker_leaves_no_container(engine, project):
    project.challenge()
    project.agent('trial.run("setsid sleep 600 &"); os.kill(os.getpid(), 9)')
    run = project.run("--agent=mine", "--setting=L1", DOCKER, "-n1", "--max-worker-restart=0", subprocess=True)
    run.pytest.assert_outcomes(errors=1)
    assert [event["exit_code"] for event in run.events("command")] == [0]
    assert eventually(lambda: not engine.containers())


def test_a_container_that_was_never_started_is_removed_once_its_maker_has_ended(engine):
    image = engine.add_image("empty", {"file": ""})
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as maker:
        engine.api.create_container(image, ["/none"], labels={LABEL: f"{socket.gethostname()} {maker.pid}"})
        foreign = engine.api.create_container(image, ["/none"])
        assert Sandboxes("docker").backend and len(engine.containers()) == 2
    assert Sandboxes("docker").backend and [container["Id"] for container in engine.containers()] == [foreign["Id"]]
    engine.api.remove_container(foreign)


def test_a_remote_engine_works_over_tls(engine, project):
    unmeasured(project)
    project.agent(IN_DOCKER)
    command = [sys.executable, "-m", "pytest", "-v", "--agent=mine", "--setting=L2", DOCKER]
    project.pytester.run(*engine.over_tls, *command).stdout.fnmatch_lines(["*PASSED 2.000*"])


def test_a_trial_runs_on_podman_with_nothing_that_podman_would_add(podman, project):
    unmeasured(project)
    look = "echo $container; cat /etc/hosts; touch /run/file /var/tmp/file 2>&-; ls -A /run /var/tmp | grep file"
    run = project.play(f'assert trial.run({look!r}).output == "podman\\n"; submit(8)', "L3", DOCKER)
    assert run.result["score"] == 2


def test_an_engine_is_asked_only_for_the_limits_that_it_can_set(engine, monkeypatch):
    without_control_groups = dict.fromkeys(["MemoryLimit", "SwapLimit", "CpuCfsQuota"], False)
    info = engine.api.info() | without_control_groups
    monkeypatch.setattr(docker.APIClient, "info", lambda self: info)
    with closing(Daemon()) as daemon:
        assert daemon.limits(memory_mb=100, processes=10) == {"pids_limit": 10}


def test_the_sdk_still_has_the_private_parts_that_we_use(engine):
    container = engine.api.create_container(engine.add_image("empty", {"file": ""}), ["/none"], stdin_open=True)
    try:
        connection, close = attached_connection(engine.api.attach_socket(container, {"stream": 1, "stdin": 1}))
        assert isinstance(connection, socket.socket), "the Docker SDK has changed: see sdk_internals.py"
        close()
    finally:
        engine.api.remove_container(container)


def test_an_engine_that_stops_is_an_error_and_the_run_resumes(engine, project):
    project.challenge()
    project.agent(f"""
        if not os.path.exists("stopped"):
            open("stopped", "w").close()
            os.kill({engine.pid}, 15)
            trial.run("sleep 600")
        submit(8)
    """)
    first = project.run("--agent=mine", "--setting=L1", DOCKER)
    engine.stop()
    engine.start()
    first.pytest.assert_outcomes(errors=1)
    assert "the sandbox has ended" in first.result["detail"]
    resumed = project.run("--agent=mine", "--setting=L1", DOCKER, "--archeval-resume", directory=first.path)
    assert resumed.result["score"] == 2


def test_auto_falls_back_to_docker(engine, project, without_bubblewrap):
    assert project.play(IN_DOCKER).result["score"] == 2


def test_a_fallback_gives_its_cause_and_the_remedy_for_apparmor(engine, without_bubblewrap, monkeypatch, tmp_path):
    restriction = tmp_path / "apparmor_restrict_unprivileged_userns"
    restriction.write_text("1\n")
    monkeypatch.setattr(bubblewrap, "_APPARMOR", restriction)
    with closing(Sandboxes()) as sandboxes:
        assert sandboxes.description.startswith("docker, because bubblewrap cannot")
        assert "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" in sandboxes.description


def test_without_any_sandbox_nothing_runs(project, without_bubblewrap, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{project.path}/absent")
    project.challenge()
    project.agent("open('ran', 'w').close()")
    run = project.run("--agent=mine", "--setting=L1")
    assert run.pytest.ret != pytest.ExitCode.OK and not run.results
    assert all(words in run.output for words in ("no sandbox works", "user namespaces", "DOCKER_HOST"))
    assert not (project.path / "ran").exists()


def test_a_base_image_gives_its_files_and_nothing_else_and_is_fingerprinted(engine, project):
    challenge = Challenge.load(project.challenge(), Adapters())

    def look(text, *changes):
        engine.add_image("base", {"usr/share/notes": text, "workspace/stale": ""}, changes)
        with VerifierPool(image="base") as verifiers:
            verifier = verifiers.verifier(challenge)
            assert verifier.verify(verifier.reference, cached=False).score == 4
            with Workspace(verifier, Setting.L3) as workspace:
                seen = workspace.run("cat /usr/share/notes; echo $KEY; ls -d stale /data 2>&-", 60)
        return verifier.parts, seen.output

    first, seen = look("one")
    assert seen == "one\n"
    assert look("one", "ENV KEY=hush", "VOLUME /data", 'ENTRYPOINT ["/none"]') == (first, seen)
    second, seen = look("two")
    assert second != first and seen == "two\n"


def test_a_base_image_that_holds_the_simulator_is_refused(engine, project):
    project.challenge()
    image = engine.add_image("loaded", {"srv/renamed.py": FILES["simulate.py"]})
    run = project.run("--agent=starter", "--setting=L3", f"--archeval-image={image}")
    run.pytest.assert_outcomes(errors=1)
    assert "/srv/renamed.py" in run.result["detail"]


def test_a_base_image_cannot_be_combined_with_bubblewrap(project):
    run = project.run("--agent=starter", "--archeval-image=base", "--archeval-sandbox=bwrap")
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR and "needs the Docker sandbox" in run.output
