"""The `cmdloom` build hook for Hatchling, which puts compiled specs into a wheel, and linked modules into an sdist."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl


class CompileHook(BuildHookInterface):  # type: ignore[type-arg]
    """Hatchling may import this module for any project's build, so the framework is imported only when it is used."""

    PLUGIN_NAME = "cmdloom"
    _output: TemporaryDirectory[str] | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "sdist":  # A link to an imported module would point out of the archive.
            for link in (path for path in self.locate()[0].iterdir() if path.is_symlink() and path.is_file()):
                build_data["force_include"][str(link.resolve())] = str(link.relative_to(self.root))
        if self.target_name != "wheel" or version == "editable":  # An editable install follows edits by the cache.
            return
        from cmdloom.plan import COMPILED_FILE, COMPILED_FOLDER
        from cmdloom.runtime.errors import SpecError, UsageError
        from cmdloom.tools.compiling import compiled_plan

        try:
            project, in_wheel = self.locate()
            files = {in_wheel / COMPILED_FOLDER / COMPILED_FILE: compiled_plan(project)}
        except (SpecError, UsageError) as error:
            raise SystemExit(str(error)) from None
        self._output = TemporaryDirectory(prefix="cmdloom-build-")  # The source may be read-only.
        for path, data in sorted((files | self.extra_files()).items()):
            (written := Path(self._output.name, path.name)).write_bytes(data)
            build_data["force_include"][str(written)] = str(path)

    def extra_files(self) -> dict[Path, bytes]:
        """Further files, by their paths in the wheel."""
        return {}

    def locate(self) -> tuple[Path, Path]:
        """The project's folder in the source, and in the wheel."""
        from cmdloom.tools.projects import project_in

        project = project_in(Path(self.root))
        inside = self.build_config.get_distribution_path(str(project.relative_to(self.root) / "any"))
        return project, Path(inside).parent

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._output:
            self._output.cleanup()


@hookimpl
def hatch_register_build_hook() -> type[CompileHook]:
    return CompileHook
