"""A user's own program as the agent, and the model proxy as it meets it."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.gateway import proxy
from pytest_archeval.gateway.apis import APIS, Answer
from pytest_archeval.gateway.litellm_library import load_litellm
from pytest_archeval.gateway.prices import Tokens, bill
from pytest_archeval.schema.errors import Refused
from tests.model_server import CACHED, INPUT, KEY, OUTPUT, Fail, Say
from tests.scripts import stored_bytes

pytest_plugins = ["tests.engine"]

CLIENT = """\
import http.client, json, os, pathlib, subprocess, sys, time, urllib.parse
from concurrent.futures import ThreadPoolExecutor

MODEL = os.environ["ARCHEVAL_MODEL"]
(URL,) = (value for name, value in os.environ.items() if name.endswith("_BASE_URL"))
HELLO = {"model": MODEL, "messages": [{"role": "user", "content": "Hello"}]}
VERSION = {"anthropic-version": "2023-06-01"}

def begin(path="/v1/chat/completions", body=HELLO, method="POST"):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(URL).netloc)
    connection.request(method, path, body if isinstance(body, str) else json.dumps(body), VERSION)
    return connection

def ask(*arguments, **named):
    response = begin(*arguments, **named).getresponse()
    return response.status, response.read().decode()

def show(value):
    print(json.dumps(value), flush=True)

def submit():
    subprocess.run(["connector", "submit_and_wait"], capture_output=True)
"""
HELLO = [{"role": "user", "content": "Hello"}]
SHORT_HELLO = {"messages": HELLO, "max_tokens": 100}


@pytest.fixture
def client(project, models):
    """Runs Python in the workspace. Returns the run, and the values that the program showed."""

    def run(code, *arguments, model="openai/gpt-5-mini"):
        project.challenge()
        (project.path / "mine").mkdir()
        (project.path / "mine/main.py").write_text(f"{CLIENT}\n{code}")
        options = ["--archeval-agent-files=mine", f"--archeval-agent-model={model}", "--setting=L1", *arguments]
        done = project.run("--agent=command:python3 /opt/agent/main.py", *options)
        (program,) = (event for event in done.events("command") if "main.py" in event["command"])
        output = program["output"].partition("\n[the command was killed")[0]
        assert "Traceback" not in output
        return done, [json.loads(line) for line in output.splitlines()]

    return run


def test_a_command_gets_the_prompt_and_needs_no_model(project):
    project.challenge()
    command = """grep -q 'Choose `width`' && echo '{"width": 8}' > design.json && connector submit_and_wait"""
    assert project.run(f"--agent=command:{command}", "--setting=L3").result["score"] == 2.0


def test_a_command_that_fails_is_a_hard_failure_with_its_last_words(project):
    project.challenge()
    result = project.run("--agent=command:echo out of ideas; exit 4", "--setting=L1").result
    assert result["outcome"] == "NO_SUBMISSION"
    assert "status 4: out of ideas" in result["detail"]
    assert "status 4: out of ideas" in result["agent_error"]


@pytest.mark.parametrize(("after", "is_error"), [("exit 4", True), ("connector submit", False)])
def test_after_its_final_submission_a_crash_is_an_error_and_a_refusal_is_none(project, after, is_error):
    project.challenge()
    result = project.run(f"--agent=command:connector submit_and_wait; {after}", "--setting=L2").result
    assert (result["score"], bool(result["agent_error"])) == (0.5, is_error)


def test_a_program_brings_its_packages_and_read_only_files_but_no_dotfile(project):
    project.challenge()
    project.pytester.mkdir("mine").joinpath(".env").write_text("KEY=1")
    project.pytester.makepyfile(**{"mine/main": "import six; print(six.__file__)"})
    project.pytester.makeconftest("""
        import pytest
        from pytest_archeval import Program

        @pytest.fixture
        def agent_mine():
            command = "ls -A /opt/agent; touch /opt/agent/new; python3 /opt/agent/main.py"
            return Program(command, files="mine", pypi=["six==1.17.0"], version="7")
    """)
    run = project.run("--agent=mine", "--setting=L2")
    listing, refusal, module = run.events("command")[0]["output"].splitlines()
    assert (listing, module) == ("main.py", "/opt/agent-packages/site/six.py")
    assert "Read-only" in refusal
    assert json.loads((run.trial / "trajectory.json").read_text())["agent"]["version"] == "7"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--agent=command"], "give a shell command"),
        (["--agent=command:true", "--archeval-agent-files=absent"], "must be a directory"),
        (["--agent=command:true", "--archeval-agent-files=."], "which an agent must not see"),
        (["--agent=command:true", "--archeval-agent-model=gpt-5"], "as PROVIDER/MODEL"),
    ],
)
def test_a_command_that_cannot_work_stops_the_run(project, arguments, remedy):
    project.challenge()
    run = project.run(*arguments)
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR
    assert remedy in run.output


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("model", "path", "body"),
    [
        ("openai/gpt-5-mini", "/v1/chat/completions", {"model": "gpt-5-mini", "messages": HELLO}),
        ("openai/gpt-5-mini", "/v1/responses", {"model": "gpt-5-mini", "input": HELLO}),
        ("anthropic/claude-sonnet-5-5", "/v1/messages", {"model": "claude-sonnet-5-5", **SHORT_HELLO}),
        ("gemini/gemini-2.5-pro", "/v1beta/models/gemini-2.5-pro:", {"contents": []}),
    ],
)
def test_the_proxy_adds_the_key_and_records_and_counts_a_reply(client, models, model, path, body, stream):
    models.script = [Say("Eight lanes.", [("bash", {"command": "ls evidence"})], reasoning="Wider is faster.")]
    if path.endswith(":"):
        path += "streamGenerateContent?alt=sse" if stream else "generateContent"
    else:
        body = body | {"stream": stream}
    run, [(status, reply)] = client(f"show(ask({path!r}, {body!r}))", model=model)
    assert (status, "data:" in reply) == (200, stream)
    assert KEY in str(models.requests[0].headers)
    (message,) = run.events("message")
    assert (message["text"], message["reasoning"]) == ("Eight lanes.", "Wider is faster.")
    assert run.result["usage"] == bill(model, Tokens(INPUT, OUTPUT, CACHED)).model_dump()
    assert "ls evidence" in [event["command"] for event in run.events("command")]


def test_half_an_emoji_passes_through_and_is_recorded(client, models):
    models.script = [Say("Done \ud83d", [("bash", {"command": "echo \ud83d"}), ("note", {"text": "\ud83d"})])]
    run, [(status, _)] = client("show(ask()); submit()")
    assert (status, run.result["score"], run.result["agent_error"]) == (200, 0.5, None)
    assert run.events("message")[0]["text"] == "Done \ufffd"


def test_a_reply_is_streamed_and_a_client_that_hangs_up_still_pays(client, models, monkeypatch):
    def script(request):
        if len(models.requests) == 1:
            return Say("Slowly.", gate=second_call)
        second_call.set()
        return "Quickly."

    monkeypatch.setattr(proxy, "CLOSING_SECONDS", 120)
    second_call, models.script = threading.Event(), script
    code = """
connection = begin(body=HELLO | {"stream": True})
show(connection.getresponse().readline().decode())
connection.close()
ask()
"""
    run, [first_line] = client(code)
    assert first_line.startswith("data: ")
    assert sorted(message["text"] for message in run.events("message")) == ["Quickly.", "Slowly."]
    assert run.result["usage"]["input_tokens"] == 2 * INPUT


def test_only_the_chosen_models_inference_endpoints_are_served(client, models):
    code = """
show(ask("/v1/models", method="GET"))
show(ask("/v1/files"))
show(ask("/v1/messages"))
show(ask("/v1/chat/completions/../../files"))
show(ask(body=HELLO | {"model": "gpt-5.5"}))
show(ask(body="[not json"))
show(ask(body='{"messages":' + "[" * 100_000))
show(ask("/v1/responses", {"model": MODEL, "tools": [{"type": "web_search"}]}))
"""
    run, replies = client(code)
    assert [status for status, _ in replies] == [405, *[400] * 7]
    assert "only the model gpt-5-mini" in replies[4][1]
    assert (models.requests, run.result["outcome"], len(run.events("action"))) == ([], "NO_SUBMISSION", 7)


CHAT, RESPONSES, MESSAGES, GEMINI = APIS
WEB_SEARCH = {"type": "web_search_20250305", "name": "web_search"}
ADDITION = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": WEB_SEARCH}}


@pytest.mark.parametrize(
    ("api", "request_"),
    [
        (CHAT, {"web_search_options": {}}),
        (CHAT, {"service_tier": "priority"}),
        (CHAT, {"messages": [{"content": [{"type": "image_url", "image_url": {"url": "http://127.0.0.1/a.png"}}]}]}),
        (RESPONSES, {"tools": [{"type": "mcp"}]}),
        (RESPONSES, {"tools": [{"type": "namespace", "tools": [{"type": "code_interpreter"}]}]}),
        (RESPONSES, {"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}),
        (RESPONSES, {"input": [{"content": [{"type": "input_file", "file_id": "file-1"}]}]}),
        (RESPONSES, {"previous_response_id": "resp_1"}),
        (MESSAGES, {"tools": [WEB_SEARCH]}),
        (MESSAGES, {"messages": [{"role": "system", "content": [ADDITION]}]}),
        (MESSAGES, {"mcp_servers": []}),
        (MESSAGES, {"messages": [{"content": [{"source": {"type": "url", "url": "http://127.0.0.1/a.pdf"}}]}]}),
        (GEMINI, {"tools": [{"functionDeclarations": [], "googleSearch": {}}]}),
        (GEMINI, {"tools": {"url_context": {}}}),
        (GEMINI, {"contents": [{"parts": [{"file_data": {"file_uri": "http://127.0.0.1/a.pdf"}}]}]}),
    ],
)
def test_the_provider_may_do_nothing_but_run_the_model(api, request_):
    plain = {} if api is GEMINI else {"model": "m"}
    assert api.admit(plain, "m") == plain
    with pytest.raises(Refused):
        api.admit(plain | request_, "m")


def test_a_tools_own_data_may_look_like_a_reference():
    use = {"type": "tool_use", "input": {"url": "notes", "tools": ["hammer"]}}
    tool = {"name": "open", "input_schema": {"properties": {"tools": {"type": "array"}}}}
    request = {"model": "m", "tools": [tool], "messages": [{"content": [use]}]}
    assert MESSAGES.admit(request, "m") == request


WORDS = st.sampled_from(
    ["type", "tools", "content", "text", "parts", "role", "call_id", "output", "tool_use_id", "usage", "choices", "url"]
)
JSON = st.recursive(st.none() | st.integers() | WORDS, lambda x: st.lists(x, max_size=3) | st.dictionaries(WORDS, x))


@given(st.sampled_from(APIS), JSON)
def test_any_request_is_admitted_whole_or_refused_and_no_stray_reply_is_complete(api, value):
    request = {"contents": value} if api is GEMINI else {"model": "m", "metadata": value}
    try:
        assert api.admit(request, "m") == request
        assert all(isinstance(output, str) for _, output in api.results(request))
    except Refused as refusal:
        assert "provider" in str(refusal)
    api.read(answer := Answer(), json.dumps(value).encode(), streamed=False)
    assert not answer.complete


def test_parallel_calls_cannot_overdraw_the_steps(client, models):
    models.script = [Say("Thinking.", seconds=0.2)]
    run, _ = client("submit(); list(ThreadPoolExecutor(12).map(lambda _: ask(), range(12)))", "--archeval-max-steps=3")
    run.pytest.assert_outcomes(passed=1)
    assert (len(models.requests), run.result["ending"]) == (3, "the limit on steps was reached")


@pytest.mark.parametrize(("option", "limit"), [("tokens=2000", "tokens"), ("cost=0.0003", "cost")])
def test_a_program_that_ignores_its_budget_is_stopped(client, models, option, limit):
    run, _ = client("while True: ask()", f"--archeval-max-{option}")
    assert (len(models.requests), run.result["ending"]) == (2, f"the limit on {limit} was reached")
    assert run.result["agent_error"] is None


def test_the_proxy_closes_with_the_trial(client, models):
    run, _ = client("ask(); subprocess.run(['connector', 'session_end'], capture_output=True)\nwhile True: ask()")
    assert (len(models.requests), run.result["ending"]) == (1, "the agent ended the session")


def test_the_program_never_sees_a_passing_outage(client, models):
    replies = ["Back again.", Fail(529), Fail(429)]
    models.script = lambda request: replies.pop()
    run, [(status, reply)] = client("show(ask())")
    assert (status, run.result["usage"]["steps"], run.result["outcome"]) == (200, 1, "NO_SUBMISSION")
    assert "Back again." in reply


@pytest.mark.parametrize(("status", "calls"), [(429, 7), (503, 7), (401, 1), (200, 7), (400, 7)])
def test_a_lasting_failure_is_an_error_even_after_a_valid_design(client, models, status, calls):
    models.script = [Fail(status, f"no service for {KEY}")]
    run, shown = client("submit()\nwhile True: show(ask(body=HELLO | {'stream': True})); time.sleep(0.05)")
    assert (run.result["outcome"], len(models.requests)) == ("ERROR", calls)
    if status == 400:
        assert "[redacted]" in str(shown)
    else:
        assert "no service" not in str(shown)
    assert KEY.encode() not in stored_bytes(run)


def test_it_is_an_error_too_if_the_program_gives_up_during_an_outage(project, models, monkeypatch):
    def script(request):
        if len(models.requests) == 1:
            return Fail(503)
        (project.path / "retried").touch()
        return Say("Too late.", seconds=600)

    monkeypatch.setattr(proxy, "CLOSING_SECONDS", 0.1)
    models.script = script
    program = CLIENT + "connection = begin()\nwhile not os.path.exists('give-up'): time.sleep(0.05)"
    body = f"""
        from tests.system import eventually

        def give_up_once_the_proxy_has_retried():
            eventually(lambda: os.path.exists("retried"))
            trial.write("give-up", "")

        trial.write("main.py", {program!r})
        threading.Thread(target=give_up_once_the_proxy_has_retried).start()
        Program("python3 main.py", model="openai/gpt-5-mini")(trial)
    """
    run = project.play(body, error=True)
    assert "scripted failure" in run.result["detail"]
    assert len(models.requests) == 2


def test_it_is_an_error_if_the_cost_of_a_call_cannot_be_stored(project, models):
    models.script = ["Done."]
    body = f"""
        os.symlink("nowhere/costs.txt", "run1/costs.txt")
        trial.write("main.py", {CLIENT + "begin().getresponse().read()"!r})
        Program("python3 main.py", model="openai/gpt-5-mini")(trial)
    """
    run = project.play(body, error=True)
    assert "cannot write to" in run.result["detail"] and "costs.txt" in run.result["detail"]


def test_a_program_cannot_bring_the_simulator_to_l1_or_l3(project):
    project.pytester.makeconftest("""
        import pytest
        from pytest_archeval import Program

        @pytest.fixture
        def agent_mine():
            return Program("connector submit", pypi=["scalesim==3.0.0"])
    """)
    results = project.run("--agent=mine", "-k", "systolic_array").results
    assert [result["outcome"] for result in results] == ["ERROR", "SIM_OK", "ERROR"]
    assert "brings holds SCALE-Sim" in results[2]["detail"]


def test_files_that_hold_the_key_never_enter_the_sandbox(project, models):
    project.challenge()
    project.pytester.mkdir("mine").joinpath("settings.ini").write_text(f"key = {KEY}")
    run = project.run("--agent=command:cat /opt/agent/*", "--archeval-agent-files=mine", "--setting=L1")
    assert run.result["outcome"] == "ERROR"
    assert "settings.ini holds one of your keys" in run.result["detail"]


@pytest.mark.parametrize("model", ["openai/gpt-5.5", "anthropic/claude-sonnet-5-5", "gemini/gemini-3.1-pro-preview"])
@pytest.mark.parametrize("size", [10_000, 300_000])
def test_the_proxys_prices_are_litellms(models, model, size):
    litellm = load_litellm()
    written = 2000 if "claude" in model else 0
    cached = {"cached_tokens": 4000, "cache_creation_tokens": written}
    usage = litellm.Usage(prompt_tokens=size, completion_tokens=700, prompt_tokens_details=cached)
    expected = sum(litellm.cost_per_token(model, usage_object=usage))
    assert bill(model, Tokens(size, 700, 4000, written)).cost == pytest.approx(expected)


@pytest.mark.xdist_group("docker")
def test_the_proxy_serves_a_program_in_docker(client, models, engine):
    run, [(status, _)] = client("show(ask()); submit()", "--archeval-sandbox=docker")
    assert (status, run.result["score"], run.result["usage"]["steps"]) == (200, 0.5, 1)
