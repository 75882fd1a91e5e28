"""Our own code that runs inside sandboxes, as a tree to mount."""

from pathlib import Path

from .environments import PYTHON, base_tree, compile_python
from .trees import Listing, cached_copy, list_files

_COMMAND = "#!/opt/base/bin/python3 -SI\nimport sys\nsys.path.append('/opt/archeval')\nfrom {} import main\nmain()\n"
USER_BASE = "/opt/archeval/user"
"""As PYTHONUSERBASE, it makes Python report its imports."""


def runtime_files() -> Listing:
    return list_files(Path(__file__).parents[1] / "guest", "pytest_archeval/guest/")


def runtime_tree() -> Path:
    def finish(tree: Path) -> None:
        (tree / "pytest_archeval/__init__.py").touch()
        (tree / "bin").mkdir()
        for command in ("connector", "untrusted"):
            (tree / "bin" / command).write_text(_COMMAND.format(f"pytest_archeval.guest.{command}"))
            (tree / "bin" / command).chmod(0o755)
        user_site = tree / f"user/lib/python{PYTHON}/site-packages"
        user_site.mkdir(parents=True)
        (tree / "pytest_archeval/guest/usercustomize.py").rename(user_site / "usercustomize.py")
        compile_python(base_tree(), tree, "/opt/archeval")

    return cached_copy("harness", runtime_files(), finish)
