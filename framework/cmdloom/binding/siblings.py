"""Compiling a module so that its imports of its siblings reach the project's own copies."""

import ast
from collections.abc import Mapping
from types import CodeType


def compile_redirected(source: bytes, path: str, homes: Mapping[str, str]) -> CodeType:
    """`homes` gives the real name of each top-level module that is to be redirected."""
    tree = _Redirect(homes).visit(ast.parse(source, path))
    code: CodeType = compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
    return code


class _Redirect(ast.NodeTransformer):
    def __init__(self, homes: Mapping[str, str]) -> None:
        self._homes = homes

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.ImportFrom:
        if node.module and not node.level:
            node.module = self._real(node.module)
        return node

    def visit_Import(self, node: ast.Import) -> ast.Import:
        names = []
        for alias in node.names:
            top = alias.name.partition(".")[0]
            if top not in self._homes:
                names.append(alias)
                continue
            names.append(ast.alias(self._real(alias.name), alias.asname or top))
            if alias.name != top and not alias.asname:
                names.append(ast.alias(self._real(top), top))  # `import a.b` loads a.b, but binds a.
        node.names = names
        return node

    def _real(self, name: str) -> str:
        top, dot, rest = name.partition(".")
        return self._homes.get(top, top) + dot + rest
