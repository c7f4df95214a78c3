"""An import-linter contract that allows an import inside a function, but not at module level."""

import ast
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output


def find_function_lines(module: str) -> set[int]:
    """Return the line numbers inside the functions of `module`, without importing it."""
    root_package, *parts = module.split(".")
    spec = find_spec(root_package)
    assert spec is not None
    assert spec.origin is not None
    path = Path(spec.origin).parent.joinpath(*parts)
    source_path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return {
        line
        for node in ast.walk(ast.parse(source_path.read_bytes()))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }


class FunctionLevelContract(Contract):
    """Each import that matches `imports` must be inside a function, except `ignored_imports`."""

    imports = fields.SetField(subfield=fields.StringField())
    ignored_imports = fields.SetField(subfield=fields.StringField(), default=())

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        def find_edges(expressions: Iterable[str]) -> set[tuple[str, str]]:
            return {
                (match["importer"], match["imported"])
                for expression in expressions
                for match in graph.find_matching_direct_imports(import_expression=expression)
            }

        violations = [
            f"{importer}, line {detail['line_number']}: {detail['line_contents']}"
            for importer, imported in find_edges(self.imports) - find_edges(self.ignored_imports)
            for detail in graph.get_import_details(importer=importer, imported=imported)
            if detail["line_number"] not in find_function_lines(importer)
        ]
        return ContractCheck(kept=not violations, metadata={"violations": sorted(violations)})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for violation in check.metadata["violations"]:
            output.print_error(f"Module-level import in {violation}")
