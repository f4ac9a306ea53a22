# SPDX-License-Identifier: GPL-2.0
"""The reference has exactly the options that the programs take, and makes --help and man pages."""

import re
import string
import subprocess
import sys

import pytest

from lab.build import host_tt
from scripts.support import CHECKOUT, SCRIPTS, run

sys.path.insert(0, str(SCRIPTS))
from timetrace import manual  # noqa: E402

PAGES = {name: (CHECKOUT / f"docs/{name}.md").read_text() for name in ("tt", "ttmerge", "ttreport")}


def verbs(program):
    return re.findall(rf"^## {program} (\w+)$", PAGES[program], re.M)


def documented(command):
    return {name for name in manual.options(command) if name.startswith("-")}


def tt(*arguments):
    return subprocess.run([host_tt(), *arguments], capture_output=True, text=True)


def words(text):
    return "".join(re.findall(r"\w", text))


def test_tt_has_the_verbs_of_the_reference():
    assert re.findall(r"\w+", tt().stderr.partition("use ")[2].partition("\n")[0].replace(
        " or ", " ")) == verbs("tt") == re.findall(r"^  (\w+)  ", tt("--help").stdout, re.M)
    assert [tt(option).returncode for option in documented("tt")] == [0, 0, 0]


@pytest.mark.parametrize("verb", verbs("tt"))
def test_tt_takes_the_options_of_the_reference(verb):
    source = (CHECKOUT / "tools/tt.c").read_text()
    candidates = {*(f"-{letter}" for letter in string.ascii_letters), *documented(f"tt {verb}"),
                  *(f"--{name}" for name in re.findall(r'"([-\w]{2,})", \w+_argument', source))}
    program = host_tt()
    # With --help last, tt ends before it does anything.
    taken = {option for option in candidates if b"has no option" not in subprocess.run(
        [program, verb, option, "1", "--help"], capture_output=True).stderr}
    assert taken == documented(f"tt {verb}") | {"-h", "--help"}
    shown = tt(verb, "--help").stdout
    assert shown.startswith(f"Usage: tt {verb}")
    assert all(words(meaning) in words(shown) for meaning in manual.options(f"tt {verb}").values())


def taken_by(command):
    """The options in a script's --help, each of which must have its meaning there."""
    result = run(*command.split(), "--help")
    assert result.stdout.startswith("usage:") and result.stderr == ""
    meanings = {**manual.options("ttmerge"), **manual.options(command.split()[0]),
                **manual.options(command)}
    entries = re.findall(r"^  (-\S.*?|[A-Z]+)(?:  |$)", result.stdout.partition("\n\n")[2], re.M)
    taken = {name.split()[0] for entry in entries for name in entry.split(", ")} - {"REPORT"}
    assert [name for name in taken if words(meanings.get(name, "none_")) not in
            words(result.stdout)] == []
    return taken


def test_the_scripts_take_the_options_of_the_reference():
    assert taken_by("ttmerge") == manual.options("ttmerge").keys()
    taken = {verb: taken_by(f"ttreport {verb}") for verb in verbs("ttreport")}
    assert all(manual.options(f"ttreport {verb}").keys() <= taken[verb] for verb in taken)
    assert documented("ttreport") <= set().union(*taken.values())
    assert taken_by("ttreport") == {"-h", "--help", "--version"}
    choices = run("ttreport", "?", status=2).stderr.partition("choose from")[2].splitlines()[0]
    assert re.findall(r"\w+", choices) == verbs("ttreport")


@pytest.mark.parametrize("name", PAGES)
def test_the_man_page_has_every_word(name):
    roff = subprocess.check_output(["awk", "-v", "to=man", "-f", CHECKOUT / "tools/manual.awk"],
                                   input=PAGES[name], text=True)
    shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"], input=roff,
                           capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    page = re.sub(r"^\|.*\n\|---.*|^```.*|\]\(.*?\)", "", PAGES[name], flags=re.M)
    assert set(re.findall(r"[-$]*\w+", page)) <= set(re.findall(r"[-$]*\w+", shown.stdout))


def test_links_lead_somewhere():
    broken = []
    for page in *CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"):
        for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([-\w]+))?\)", page.read_text()):
            target = page.parent / (file or page.name)
            if not target.exists() or anchor and anchor not in (
                    re.sub(r"[^-\w]", "", title.replace(" ", "-")).lower()
                    for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
