# SPDX-License-Identifier: GPL-2.0
"""Debian packages of any release and architecture, fetched without touching the host's state."""

import platform
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import host
from .cache import CACHE, locked
from .errors import LabError

STABLE = ("bookworm", "bookworm-security")
BACKPORTS = ("trixie", "trixie-backports")
TESTING = ("testing",)

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_LISTS_LAST_SECONDS = 3600      # the archive drops a package soon after it is superseded


def mirror(suite: str) -> str:
    """The address from which the host gets its own suite of the same kind."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME", "stable")
    listing = host.run("apt-get", "indextargets", "--no-release-info", "--format",
                       "$(RELEASE) $(REPO_URI)", "Created-By: Packages", "Component: main")
    sources = dict(line.split() for line in reversed(listing.splitlines()))
    # Third parties name their suites after the release too, but none has an -updates.
    kinds = ["-security"] if suite.endswith("-security") else ["-updates", ""]
    for wanted in [name + kind for kind in kinds for name in (release, "stable")]:
        if wanted in sources:
            return sources[wanted]
    raise LabError(f"apt's sources have no {release}{kinds[-1]} main, so {suite} cannot be found")


@dataclass(frozen=True)
class Archive:
    arch: str       # or "source"
    suites: tuple[str, ...] = STABLE

    @contextmanager
    def _options(self) -> Iterator[list[str]]:
        """Options for apt's programs that give them our own, fresh lists."""
        host.need("debian-archive-keyring")
        state = CACHE / "apt" / f"{self.suites[-1]}-{self.arch}"
        source = self.arch == "source"
        kind, arch = ("deb-src", host.debian_arch()) if source else ("deb", self.arch)
        options = [f"-o{setting}" for setting in (
            f"Dir::State={state}", f"Dir::State::Lists={state}/lists",
            "Dir::State::status=/dev/null", f"Dir::Cache={state}",
            "Dir::Cache::pkgcache=pkgcache.bin", f"Dir::Etc::SourceList={state}/sources.list",
            "Dir::Etc::SourceParts=/dev/null", "Dir::Etc::Preferences=/dev/null",
            f"Dir::Etc::PreferencesParts={state}/empty", f"APT::Architecture={arch}",
            f"APT::Architectures={arch}", "Acquire::Languages=none", "Acquire::Retries=3",
            "APT::Sandbox::User=root", "Debug::NoLocking=1",
            f"APT::Default-Release={'trixie-backports' if self.suites == BACKPORTS else ''}")]
        with locked(state):
            stamp = state / "updated"
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > _LISTS_LAST_SECONDS:
                host.progress(f"reading the package lists of {self.suites[-1]} for {self.arch}")
                for directory in ("lists/partial", "archives/partial", "empty"):
                    (state / directory).mkdir(parents=True, exist_ok=True)
                (state / "sources.list").write_text("".join(
                    f"{kind} [signed-by={KEYRING}] {mirror(suite)} {suite} main\n"
                    for suite in self.suites))
                host.run("apt-get", *options, "-q", "--error-on=any", "update")
                stamp.touch()
            yield options

    def has(self, package: str) -> bool:
        with self._options() as options:
            return package in host.run("apt-cache", *options, "pkgnames", package).split()

    def depends(self, package: str) -> list[str]:
        """What a package depends on directly; of alternatives, the first."""
        with self._options() as options:
            record = host.run("apt-cache", *options, "--no-all-versions", "show", package)
        field = re.search(r"^Depends: (.*)", record, re.M)
        return [item.split()[0] for item in field[1].split(",")] if field else []

    def closure(self, *packages: str) -> list[str]:
        """The packages, and all that they need."""
        with self._options() as options:
            plan = host.run("apt-get", *options, "--simulate", "--no-install-recommends",
                            "install", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.M)

    def unpack(self, root: Path, *packages: str) -> None:
        """Put the packages' files under root. None of their scripts runs."""
        with tempfile.TemporaryDirectory(dir=CACHE) as downloads:
            with self._options() as options:
                host.run("apt-get", *options, "-q", "download", *packages, cwd=Path(downloads))
            with ThreadPoolExecutor(host.JOBS) as pool:
                list(pool.map(lambda deb: host.run("dpkg-deb", "-x", deb, root),
                              Path(downloads).glob("*.deb")))

    def unpack_source(self, directory: Path, package: str) -> Path:
        """Put a source package's tree, with Debian's patches, in the directory, and return it."""
        host.need("dpkg-dev")
        with self._options() as options:
            host.run("apt-get", *options, "-q", "source", package, cwd=directory)
        [tree] = [path for path in directory.iterdir() if path.is_dir()]
        return tree
