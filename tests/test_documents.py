"""Cards and JSON as people write them, and as nobody should."""

import json
import os
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.engine.project import Project
from pytest_archeval.schema.card import Card
from pytest_archeval.schema.challenge import Adapters, Challenge
from pytest_archeval.schema.documents import parse_json, parse_yaml
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.space import Knob, accept_design, flatten
from pytest_archeval.verifier.design import Design, Invalid
from tests.project import CARD, write_challenge

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=8), inner, max_size=4),
    max_leaves=12,
)
SPACE = {
    "l1.ways": Knob(choices=[1, 2, 4]),
    "l1.policy": Knob(choices=["lru", "fifo"]),
    "rows": Knob(min=4, max=64, step=4),
    "order": Knob(permutation=["K", "C"]),
}
DESIGN = {"l1": {"ways": 2, "policy": "lru"}, "rows": 8, "order": ["C", "K"]}
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 40))


def card(**changes):
    return yaml.safe_dump(CARD | changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (card(titel="x"), "unknown field `titel`: did you mean `title`?"),
        (card(metric=None), "metric: is missing: add it"),
        (card(limits={"submissions": 0}), "limits.submissions: should be greater than or equal to 1, but is 0"),
        (card(adapter="scalesin"), "adapter: there is no adapter `scalesin`: did you mean `scalesim`?"),
        (card(domain="Memory."), "domain: `memory.` must begin with a letter, and hold only a to z"),
        (card(deliverables=["../x"]), "deliverables.0: `../x` must be a plain path"),
        (card(deliverables=["other.json"]), "baseline/other.json is missing"),
        (card(constraints=[{"metric": "area"}]), "constraints.0: give `min`, `max` or both"),
        (card(space={"a": {"min": 1}}), "space.a: give either `choices`"),
        (card(space={"a": [1], "a.b": [1]}), "`a` is both a knob and a group"),
        (card(source={"include": ["../*"]}), "source.include.0: `../*` must be a relative glob"),
        (card(source={"runs": "("}), "source.runs: is not a regular expression"),
        (card() + "title: Again\n", "the key `title` appears twice"),
        ("title: [", "not valid YAML"),
        (f"```yaml\n{card()}```\n", "Markdown code fence"),
        (card().replace("adapter: ", "adapter:\u00a0"), "Line 1 has a no-break space"),
        ("", "must hold fields"),
        ("a: !!python/object/apply:os.getpid []", "are not allowed"),
        ("a: !!timestamp never", "tags such as `timestamp` are not allowed"),
        ("a: " + "[" * 500 + "]" * 500, "nested deeper than 32"),
        ("a: &a [*a]", "nested deeper than 32"),
        (ALIAS_BOMB, "expands to more than"),
        (MERGE_BOMB, "expands to more than"),
        ("#" * 300_000, "larger than 256 KB"),
        (card().encode("utf-16"), "save the file as UTF-8"),
    ],
    ids=lambda value: str(value)[-24:].encode("ascii", "ignore").decode().replace("\0", ""),
)
def test_a_malformed_card_names_the_file_the_field_and_the_fix(tmp_path, text, message):
    with pytest.raises(BadInput) as error:
        Challenge.load(write_challenge(tmp_path, {"challenge.yaml": text}), Adapters())
    assert str(error.value).startswith(f"{tmp_path}/challenge.yaml: ")
    assert message in str(error.value)


def test_bombs_are_refused_within_a_cap_on_memory_and_cpu_time(tmp_path):
    bombs = {"alias": ALIAS_BOMB, "merge": MERGE_BOMB, "deep": "[" * 200_000, "huge": ""}
    for name, text in bombs.items():
        write_challenge(tmp_path / name, {"challenge.yaml": text})
    os.truncate(tmp_path / "huge/challenge.yaml", 1 << 34)
    command = [
        "prlimit",
        f"--data={200 << 20}",
        "--cpu=20",
        sys.executable,
        "-m",
        "pytest_archeval.cli",
        "check",
        tmp_path,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("FAILED"), done.stderr) == (1, len(bombs), "")


def test_yaml_reads_exponents_as_numbers_and_allows_modest_aliases():
    assert parse_yaml(b"a: &a {x: 1e3}\nb: {<<: *a, y: 2.5E-1}") == {"a": {"x": 1000}, "b": {"x": 1000, "y": 0.25}}


@given(VALUES, st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_json_is_read_the_same_however_it_was_saved(value, mark, line_end):
    assert parse_json((mark + json.dumps(value, indent=1).replace("\n", line_end)).encode()) == value


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("design.json", '```json\n{"a": 1}\n```', "Markdown code fence"),
        ("design.json", 'Here it is:\n```\n{"a": 1}\n```', "Markdown code fence"),
        ("design.json", '{"a": 1, // lanes\n "b": 2}', "no comments: remove the comment: line 1 column 10"),
        ("design.json", '/* mine */ {"a": 1}', "no comments"),
        ("design.json", '{"a": 1}\n# done', "no comments"),
        ("design.json", '{"a": 1,\n}', "a comma follows the last item"),
        ("design.json", '{"a": [1, ]}', "a comma follows the last item"),
        ("design.json", "", "the file is empty"),
        ("design.json", "\ufeff \r\n", "the file is empty"),
        ("design.json", "{'a': 1}", "straight double quotes"),
        ("design.json", '{"a": True}', "spells these true"),
        ("design.json", '{"a": 1', "ends too soon"),
        ("design.json", '{"a": 1} is my design', "text outside the JSON value"),
        ("design.json", '{"a": "//" "b": 1}', "Expecting ',' delimiter"),
        ("btb.cc", "```cpp\nint x;\n```\n", "Markdown code fence"),
        ("fir.v", "\n", "the file is empty"),
    ],
)
def test_a_malformed_deliverable_gets_a_message_that_names_the_cause(name, text, cause):
    with pytest.raises(Invalid) as failure:
        Design({name: text.encode()}).canonical(Card(**CARD | {"deliverables": [name]}))
    assert failure.value.detail.startswith(name) and cause in failure.value.detail


@given(st.binary() | st.text("[]{}:,&*!<-\"' \n01aen.").map(str.encode))
def test_any_bytes_give_a_value_or_a_message(data):
    for parse in (parse_json, parse_yaml):
        try:
            parse(data)
        except ValueError as error:
            assert str(error)


@given(st.sampled_from(sorted(Card.model_fields)), VALUES)
def test_any_field_value_gives_a_card_that_round_trips_or_a_message(field, value):
    try:
        accepted = Card.model_validate(CARD | {field: value})
    except ValueError:
        return
    assert Card.model_validate_json(accepted.model_dump_json(exclude_unset=True)) == accepted


def test_a_file_in_another_letter_case_is_named_as_the_cause(tmp_path):
    (tmp_path / "design.JSON").write_text("{}")
    (tmp_path / "challenge.YAML").write_text(card())
    assert Design.read(tmp_path, Card(**CARD)).problems == {"design.json": "is missing: rename design.JSON"}
    with pytest.raises(BadInput, match=r"holds no challenge\.yaml: rename challenge\.YAML"):
        Project(tmp_path, {}, []).find_challenges([tmp_path])


def test_a_design_is_put_into_the_card_s_own_spelling():
    loose = {"rows": 8.0, "l1.ways": 2.0, "l1": {"policy": " LRU"}, "order": ["c", "k"]}
    assert json.dumps(accept_design(loose, SPACE)) == json.dumps(DESIGN)


def test_a_number_in_quotes_is_named_as_the_cause():
    with pytest.raises(ValueError, match="write the number without quotes"):
        accept_design(DESIGN | {"rows": "8"}, SPACE)


@given(st.sampled_from([*SPACE, "l1", "extra"]), VALUES | st.integers(0, 70))
def test_an_accepted_design_lies_in_the_space(name, value):
    try:
        design = accept_design(flatten(DESIGN, SPACE) | {name: value}, SPACE)
    except ValueError:
        return
    accepted = flatten(design, SPACE)
    assert list(accepted) == list(SPACE)
    assert json.dumps(accepted["l1.ways"]) in ("1", "2", "4") and accepted["l1.policy"] in ("lru", "fifo")
    assert accepted["rows"] in range(4, 65, 4) and sorted(accepted["order"]) == ["C", "K"]
