"""The rules that keep submitted Verilog from the tests' files and from their verdict.

The tests are Python and give the verdict, so a design may print. Verilog reaches a file only through a system task or
`include. Once no macro is left, the text spells out every system task that any choice of parameters could call.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from pytest_archeval.guest.kit import BuildFail, Reject, run

ALLOWED = frozenset(
    """signed unsigned bits size left right low high increment dimensions unpacked_dimensions unit cast
    clog2 countbits countones isunknown onehot onehot0 rtoi itor realtobits bitstoreal
    abs min max ceil floor sqrt pow exp ln log10 sin cos tan asin acos atan atan2 sinh cosh tanh hypot
    time stime realtime timeformat random urandom urandom_range
    display write strobe monitor sformat sformatf info warning error fatal""".split()  # noqa: SIM905
)
_SYSTEM_TASK = re.compile(r"\$([\w$]+)")
_DIRECTIVE = re.compile(r"`(?!(?:timescale|default_nettype|resetall|celldefine|endcelldefine)\s)")


def confined(root: Path, sources: Sequence[str], top: str) -> str:
    """The design as one text without macros. Only for a sandbox without hidden files, since it follows `include."""
    design = Path("design.sv").absolute()
    folders = sorted({f"-I{Path(source).parent}" for source in sources})
    run(["iverilog", "-g2012", "-E", *folders, "-o", design, *sources], cwd=root, fails_with=BuildFail)
    # A macro can leave a directive behind, which the tests' own compiler would follow.
    text = _DIRECTIVE.sub(" ", design.read_text(errors="replace"))
    if forbidden := sorted(set(_SYSTEM_TASK.findall(text)) - ALLOWED):
        raise Reject(
            f"${forbidden[0][:80]} is not allowed in a submission, not even in a comment or a name. These are: "
            + ", ".join(f"${name}" for name in sorted(ALLOWED))
        )
    design.write_text(text)
    run(["iverilog", "-g2012", "-t", "null", "-s", top, design.name], fails_with=BuildFail)
    return text
