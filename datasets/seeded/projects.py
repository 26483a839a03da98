"""Downloads the pinned releases of the seeded projects, and runs their tests."""

import hashlib
import os
import resource
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class Project(NamedTuple):
    version: str
    sha256: str
    library: str
    options: str = ""


TOOLS = ["pytest==9.2.0", "pytest-cov==7.1.0", "coverage==7.18.1"]
# All three are under the 3-clause BSD licence.
PROJECTS = {
    "boltons": Project(
        "25.0.0",
        "e110fbdc30b7b9868cb604e3f71d4722dd8f4dcb4a5ddd06028ba8f1ab0b5ace",
        "boltons",
        # Its conftest.py predates pytest 9. The others open sockets or resolve names.
        "--noconftest --ignore-glob=*/test_socketutils* --ignore-glob=*/test_ecoutils*",
    ),
    "click": Project(
        "8.1.8",
        "ed53c9d8990d83c2a27deae68e4ee337473f6330c040a31d4225c9574d16096a",
        "src/click",
        # The pager's tests need `less`, which not every machine has.
        "-W ignore::pytest.PytestRemovedIn10Warning -k not(test_echo_via_pager)",
    ),
    "sqlparse": Project(
        "0.5.3",
        "09f67787f56a0b16ecdbde1bfc7f5d9c3371ca683cfeaa8e6ff60b4807ec9272",
        "sqlparse",
    ),
}


def fetch(name: str, scratch: Path) -> Path:
    """Install pytest and unpack the release under `scratch`, and return its folder."""
    version = PROJECTS[name].version
    pip = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
    install = ["install", "--no-compile", "--target=tools", *TOOLS]
    download = ["download", "--no-deps", f"--no-binary={name}", f"{name}=={version}"]
    for command in install, download:
        subprocess.run(pip + command, cwd=scratch, check=True)
    archive = scratch / f"{name}-{version}.tar.gz"
    if hashlib.sha256(archive.read_bytes()).hexdigest() != PROJECTS[name].sha256:
        sys.exit(f"{archive.name} is not the pinned release")
    with tarfile.open(archive) as tar:
        tar.extractall(scratch, filter="data")
    return scratch / f"{name}-{version}"


def limit() -> None:
    # Limit CPU time, not wall time, so that a busy machine does not look like a hang.
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**28, 2**28))


def environment(project: Project, work: Path) -> dict[str, str]:
    scratch = work.parent
    source = (work / project.library).parent
    return {
        "PATH": os.defpath,
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "LC_ALL": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": f"{source}:{scratch / 'tools'}",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }


def pytest(project: Project) -> list[str]:
    command = [sys.executable, "-m", "pytest", "tests", "--rootdir=.", "--tb=line"]
    return command + project.options.split()


def collect_coverage(project: Project, work: Path, report: Path) -> None:
    """Write per-test coverage. A separate run keeps tracing out of the durations."""
    trace = ["-ppytest_cov", f"--cov={project.library}", "--cov=tests"]
    trace += ["--cov-context=test", "--cov-report="]
    write = [sys.executable, "-m", "coverage", "json", "--show-contexts", "-o"]
    env, null = environment(project, work), subprocess.DEVNULL
    for command in pytest(project) + trace, [*write, str(report)]:
        subprocess.call(command, cwd=work, env=env, stdin=null, stdout=null)


def run_tests(project: Project, work: Path, report: Path) -> list[str] | None:
    """Run pytest. Return the failed cases, or None if it hung or could not collect."""
    command = [*pytest(project), f"--junitxml={report}"]
    report.unlink(missing_ok=True)
    null = subprocess.DEVNULL
    try:
        status = subprocess.call(
            command,
            cwd=work,
            env=environment(project, work),
            stdin=null,
            stdout=null,
            stderr=null,
            timeout=90,
            preexec_fn=limit,
        )
    except subprocess.TimeoutExpired:
        return None
    if status not in (0, 1) or not report.exists():
        return None
    root = ElementTree.parse(report)
    failed = root.findall(".//testcase[failure]") + root.findall(".//testcase[error]")
    return [case.attrib["name"] for case in failed]
