# SPDX-License-Identifier: GPL-2.0
"""The rules of the module's layout, for lint.py. CONTRIBUTING.md gives their reasons."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

# From the top down. A file includes only from its own layer and from those below it.
LAYERS = (("timetrace.c",), ("timetrace.h",), ("proc.c", "module/proc/"), ("probes_glue.c",),
          *((f"module/{name}/",) for name in ("cost", "probe", "crash", "output", "read", "ring")),
          ("common/",), ("module/arch/",), ("module/lib/",))

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])(.*?)[>"]', re.MULTILINE)
ARCHITECTURE = re.compile(
    r"\bCONFIG_(?:X86|PPC|ARM64)\w*|\b__(?:x86_64|powerpc64|powerpc|aarch64)__")
# A test of a probe's kind, or of which source it has.
KIND = re.compile(r"\bTT_KIND_\w+|\bdef(?:->|\.)kind\b|\btt_(?!for_each_|why_no_)\w+_source\b")
KNOW_KINDS = ("common/parse/", "module/probe/source/")
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\\n])*")', re.DOTALL)


def layer_of(file: str) -> int | None:
    return next((n for n, places in enumerate(LAYERS) if file.startswith(places)), None)


def without_comments(text: str) -> str:
    return COMMENT_OR_STRING.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)


def place(file: str, match: re.Match[str]) -> str:
    line = 1 + match.string.count("\n", 0, match.start())
    return f"{file}:{line}"


def resolve(file: str, name: str, quoted: bool, files: Collection[str]) -> str | None:
    """The file of ours that an include names, looked for as the compiler does."""
    bases = [os.path.dirname(file)] * quoted + ["module", ""]
    paths = (os.path.normpath(os.path.join(base, name)) for base in bases)
    return next((path for path in paths if path in files), None)


def violations(sources: Mapping[str, str], public: Collection[str]) -> Iterator[str]:
    """One line for each broken rule. The sources map each C file of the module to its text."""
    graph: dict[str, list[str]] = {file: [] for file in sources}
    for file, text in sources.items():
        code, layer = without_comments(text), layer_of(file)
        if layer is None:
            yield f"{file}: is in no layer"
            continue
        for match in INCLUDE.finditer(code):
            quoted, where = match[1] == '"', place(file, match)
            included = resolve(file, match[2], quoted, sources)
            if not included:
                if quoted:
                    yield f"{where}: includes {match[2]}, which is not a file of the module"
                continue
            graph[file].append(included)
            if layer_of(included) in range(layer):
                yield f"{where}: includes {included}, from a layer above"
            if file in public and included not in public:
                yield f"{where}: is installed, but includes {included}, which is not"
        if not file.startswith("module/arch/"):
            for match in ARCHITECTURE.finditer(code):
                yield f"{place(file, match)}: {match[0]} belongs in module/arch/"
        if not file.startswith(KNOW_KINDS):
            for match in KIND.finditer(code):
                yield f"{place(file, match)}: {match[0]} belongs in module/probe/source/"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield f"a circle of includes: {' -> '.join(reversed(error.args[1]))}"
