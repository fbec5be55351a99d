"""Fails if modules of a crate import each other in a ring.

Usage: check_rings.py SOURCE_DIRECTORY...

A path counts for the module that defines its item, whatever re-exports lie between. Siblings are
compared with each other and with their parent's own file; a directory counts as one sibling.
Test modules are left out.
"""

import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

RustPath = tuple[str, ...]
# For each module, the modules that it imports, each with one import as the example.
Graph = dict[RustPath, dict[RustPath, str]]

TOKEN = re.compile(
    r"""
      //[^\n]* | /\*.*?\*/                  # comments
    | [bc]?r(?P<hashes>\#*)".*?"(?P=hashes) # raw strings
    | [bc]?"(?:\\.|[^"\\])*"                # strings
    | b?'(?:\\.[^']*|[^'\\])'               # characters
    | (?P<code>::|\w+|\S)
    """,
    re.VERBOSE | re.DOTALL,
)
TEST_MODULE = re.compile(r"# \[ cfg \( (all \( )?test\b[^\]]*\] (pub (\( \w+ \) )?)?$")
DEFINERS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
# Stands for any item of another crate.
EXTERNAL: RustPath = ("<external>",)


@dataclass
class Module:
    """The paths in one module, as they are written."""

    imports: dict[str, RustPath] = field(default_factory=dict)
    globs: list[RustPath] = field(default_factory=list)
    defined: set[str] = field(default_factory=set)
    # A re-export is here only if the module's own code names it too.
    used: set[RustPath] = field(default_factory=set)


def use_tree(tokens: deque[str], path: RustPath = ()) -> Iterator[tuple[str, RustPath]]:
    """Consumes one `use` tree, and yields each name that it binds with its path."""
    while tokens[0] not in {",", "}", ";", "as"}:
        token = tokens.popleft()
        if token == "{":
            while tokens[0] != "}":
                yield from use_tree(tokens, path)
                if tokens[0] == ",":
                    tokens.popleft()
            tokens.popleft()
            return
        if token != "::" and not (token == "self" and path):
            path += (token,)
    name = path[-1]
    if tokens[0] == "as":
        tokens.popleft()
        name = tokens.popleft()
    yield name, path


def block(tokens: deque[str]) -> deque[str]:
    """Consumes a block in braces, and returns its tokens."""
    taken = deque([tokens.popleft()])
    depth = 1
    while depth:
        taken.append(tokens.popleft())
        depth += {"{": 1, "}": -1}.get(taken[-1], 0)
    return taken


class Crate:
    def __init__(self, directory: Path) -> None:
        self.modules: dict[RustPath, Module] = {}
        self.test_modules: set[RustPath] = set()
        for file in sorted(directory.rglob("*.rs")):
            name = file.relative_to(directory).with_suffix("").parts
            if name[-1] == "mod" or name in {("lib",), ("main",)}:
                name = name[:-1]
            matches = TOKEN.finditer(file.read_text(encoding="utf-8"))
            self.read(name, deque(match["code"] for match in matches if match["code"]))

    def read(self, name: RustPath, tokens: deque[str]) -> None:
        module = self.modules.setdefault(name, Module())
        # The tokens of the current statement so far.
        before: list[str] = []
        while tokens:
            token = tokens.popleft()
            if token == "use" and tokens[0] != "<":
                for bound, path in use_tree(tokens):
                    if bound == "*":
                        path = path[:-1]
                        module.globs.append(path)
                    else:
                        module.imports[bound] = path
                    if "pub" not in before:
                        module.used.add(path)
            elif token == "mod":
                child = (*name, tokens.popleft())
                if TEST_MODULE.search(" ".join([*before, ""])):
                    self.test_modules.add(child)
                if tokens[0] == "{":
                    self.read(child, block(tokens))
                    token = "}"
            elif token in DEFINERS:
                module.defined.add(tokens[0])
            elif token.isidentifier() and before[-1:] not in (["."], ["::"]):
                path = (token,)
                while len(tokens) > 1 and tokens[0] == "::" and tokens[1].isidentifier():
                    tokens.popleft()
                    path += (tokens.popleft(),)
                if len(path) > 1 or token in module.imports:
                    module.used.add(path)
            before = [] if token in {";", "{", "}"} else [*before, token]

    def member(self, name: RustPath, item: str, visited: frozenset[RustPath]) -> RustPath | None:
        """The full path of what `item` means in the module `name`, if this crate has it."""
        module, full = self.modules[name], (*name, item)
        if full in self.modules:
            return full
        if full in visited:
            return None
        visited |= {full}
        if item in module.imports:
            return self.resolve(name, module.imports[item], visited) or EXTERNAL
        if item in module.defined:
            return full
        for glob in module.globs:
            source = self.resolve(name, glob, visited)
            if source in self.modules and (found := self.member(source, item, visited)):
                return found
        return None

    def resolve(
        self, name: RustPath, path: RustPath, visited: frozenset[RustPath] = frozenset()
    ) -> RustPath | None:
        """The module or item that `path` means in the module `name`, if this crate has it."""
        for index, segment in enumerate(path):
            if name not in self.modules:
                break
            if segment in {"crate", "super", "self"}:
                name = {"crate": (), "super": name[:-1], "self": name}[segment]
            elif found := self.member(name, segment, visited):
                name = found
            elif index == 0:
                return None
            else:
                # A macro defines it.
                name = (*name, segment)
        return name

    def graphs(self) -> Iterator[Graph]:
        """For each module with children, the imports among them and the module itself."""
        graphs: dict[RustPath, Graph] = defaultdict(lambda: defaultdict(dict))
        for name, module in self.modules.items():
            if any(name[: len(test)] == test for test in self.test_modules):
                continue
            for path in sorted(module.used):
                item = self.resolve(name, path)
                if item is None or item == EXTERNAL:
                    continue
                # Importing a module is no use of it: the paths that start with its name are.
                if item in self.modules and path not in module.globs:
                    continue
                owner = item if item in self.modules else item[:-1]
                if owner == name:
                    continue
                depth = 0
                while name[: depth + 1] == owner[: depth + 1]:
                    depth += 1
                imports = graphs[name[:depth]][name[: depth + 1]]
                imports.setdefault(owner[: depth + 1], f"{show(name)} uses {show(item)}")
        yield from graphs.values()


def show(path: RustPath) -> str:
    return "::".join(path) or "crate"


def shortest_ring(graph: Graph, start: RustPath) -> list[RustPath]:
    """The modules from `start` back to `start`, or none if it is in no ring."""
    routes, reached = deque([[start]]), set()
    while routes:
        route = routes.popleft()
        for module in graph.get(route[-1], {}):
            if module == start:
                return [*route, start]
            if module not in reached:
                reached.add(module)
                routes.append([*route, module])
    return []


def rings(directory: Path) -> Iterator[str]:
    """Describes the shortest ring through each module that is in one."""
    for graph in Crate(directory).graphs():
        reported = set()
        for start in sorted(graph):
            ring = shortest_ring(graph, start)
            if ring and frozenset(ring) not in reported:
                reported.add(frozenset(ring))
                examples = [graph[user][used] for user, used in pairwise(ring)]
                yield "\n    ".join([" -> ".join(map(show, ring)), *examples])


def main(directories: list[Path]) -> int:
    if not directories or not all(any(directory.glob("*.rs")) for directory in directories):
        sys.exit("Give one or more source directories of crates, such as core/src.")
    found = [f"{directory}: {ring}" for directory in directories for ring in rings(directory)]
    print("\n".join(found) or "No modules import each other in a ring.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
