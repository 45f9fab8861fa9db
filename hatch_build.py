"""Compiles cmdloom's own specs and catalogs into its wheel, with the code that is being built."""

import sys
from pathlib import Path


def get_build_hook() -> type:
    sys.path.insert(0, str(Path(__file__).parent / "framework"))
    from cmdloom.plan import BUILT_DIGEST, code_digest
    from cmdloom.tools.build_hook import CompileHook

    class OwnHook(CompileHook):
        def locate(self) -> tuple[Path, Path]:
            return Path(self.root), Path("cmdloom/_project")

        def extra_files(self) -> dict[Path, bytes]:
            return {Path("cmdloom", BUILT_DIGEST): code_digest().encode()}

    return OwnHook
