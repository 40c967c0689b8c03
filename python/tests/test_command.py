"""The package is the command: its options, its messages and its wheel."""

import os
import re
import shutil
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simjoin
from simjoin import _options

ROOT = Path(__file__).parents[2]
PROGRAM = Path(sys.executable).with_name("simjoin")


@pytest.mark.parametrize("measure", ["cosine", "jaccard", "emd"])
def test_each_option_has_a_keyword_and_each_keyword_an_option(measure):
    # Unlike the help, the completions list every option.
    script = subprocess.check_output([PROGRAM, "completions", "fish"], text=True)
    lines = [line for line in script.splitlines() if f'using_subcommand {measure}"' in line]
    flags = (re.search(r'"(?: -s (\w))?(?: -l ([\w-]+))? -', line) for line in lines)
    names = {(flag[2] or flag[1]).replace("-", "_") for flag in flags}
    keywords = set(getattr(_options, f"{measure.title()}Options").__annotations__)
    assert names - {"help", "help_all", "with", "neighbours"} == keywords


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, r"not provided:\s+threshold$"),
        ({"threshold": 2}, "'threshold': the threshold must be a number above 0"),
        ({"threshold": 1, "with_text": "a"}, r"not provided:\s+other$"),
        ({"top": 1, "max_pairs": 1}, "'top' cannot be used with 'max_pairs'"),
        ({"treshold": 1}, r"(?s)unexpected argument 'treshold'.*'threshold'"),
        ({"threshold": 1, "text": "--with"}, '^data: .*"--with"'),
        ({"threshold": 1, "D": {"a": 1}}, "^D needs engine hadoop$"),
    ],
)
def test_a_wrong_call_gives_the_commands_reason_in_keywords(options, reason):
    with pytest.raises(ValueError, match=reason):
        simjoin.cosine(pd.DataFrame({"text": ["a"]}), **options)


def test_a_bad_record_is_named_or_skipped(capsys):
    vectors = np.array([[1, 0], [np.nan, 1], [2, 0]])
    with pytest.raises(simjoin.JoinError, match=r"^data.*skip_bad N"):
        simjoin.cosine(vectors, threshold=1)
    capsys.readouterr()
    assert len(simjoin.cosine(vectors, threshold=1, skip_bad=1, quiet=True)) == 1
    assert re.fullmatch(r"skipped data.*\n", capsys.readouterr().err)


def test_progress_goes_to_pythons_stderr_as_a_notebook_needs(capsys):
    simjoin.cosine(["a", "a"], threshold=1)
    assert re.match(r"(?s)reading data: .*1 pair", capsys.readouterr().err)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_ends_the_run_and_leaves_nothing(send, scratch):
    script = """
import numpy, simjoin
simjoin.emd(numpy.random.default_rng(1).random((9000, 144)), grid=(12, 12), neighbors=999)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as python:
        assert python.stderr.readline().startswith("reading data")
        assert list(scratch.iterdir())
        send(python.pid, signal.SIGINT)
        assert "KeyboardInterrupt" in python.stderr.read()
    processes = subprocess.run(["pgrep", "--session", str(python.pid)], check=False)
    assert processes.returncode == 1


def test_the_hadoop_engine_gives_the_same_frame(monkeypatch):
    home = Path("hadoop").absolute()
    for folder in ("bin", "hdfs/user"):
        (home / folder).mkdir(parents=True)
    for name in ("hadoop", "yarn", "java"):
        Path(shutil.copy(ROOT / "tests/cli/fake_hadoop.sh", home / "bin" / name)).chmod(0o755)
    (home / "hadoop-streaming.jar").touch()
    monkeypatch.setenv("FAKE_HADOOP_RUNNER", f"{PROGRAM}-run-job")
    monkeypatch.setenv("JAVA_HOME", str(home))
    cluster = {"engine": "hadoop", "hadoop": home / "bin/hadoop", "D": {"queue": "a b"}}
    texts = pd.Series(["a b", "c", "b a"], index=["x", "y", "z"])
    assert simjoin.cosine(texts, top=1, **cluster).to_numpy().tolist() == [["x", "z", 1]]
    assert "-D queue=a b" in (home / "calls").read_text()


def test_the_wheel_is_installed_with_its_programs_and_their_notices():
    assert ROOT not in Path(simjoin.__file__).parents
    assert shutil.which("simjoin") != str(PROGRAM), "the environment must not be activated"
    notices = metadata.distribution("simjoin").read_text("licenses/THIRD-PARTY-NOTICES.txt")
    assert re.search(r"^clap \d", notices, re.MULTILINE)
    assert "Independent JPEG Group" in notices


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_print_what_it_shows(page, capsys):
    Path("examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text())
    assert blocks
    code = "".join(blocks)
    exec(code, {})  # noqa: S102
    shown = [line[2:] for line in code.splitlines() if line.startswith("# ")]
    assert capsys.readouterr().out.splitlines() == shown
