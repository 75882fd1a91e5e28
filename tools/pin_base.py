"""Write the lock of the tree that every sandbox has, for this machine's platform: `python -m tools.pin_base`."""

from pytest_archeval.sandbox.environments import BASE, BASE_LOCK, SUBDIR, resolve_conda
from pytest_archeval.schema.manifest import Lock, Resolution


def main() -> None:
    named = BASE.conda
    resolution = Resolution(registry="conda", named=named, platforms={SUBDIR: resolve_conda(named, SUBDIR)})
    BASE_LOCK.write_text(Lock(resolutions=[resolution]).as_yaml())


if __name__ == "__main__":
    main()
