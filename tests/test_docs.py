"""Each page's sh and python blocks run in order in one empty folder. Its console blocks are only shown."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from pydantic import BaseModel

import uwlearn
import uwlearn.commands
import uwsim
import uwsim.commands
import uwsim.generation.generate
import uwsim.swellex.simulate
from uwsim.dataset.layout import VARIABLES
from uwsim.limits import LIMITS
from uwsim.scenario import sections

ROOT = Path(__file__).resolve().parents[1]
PAGES = {page.stem: page for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
PROGRAMS = {"uwsim": uwsim.commands.main, "uwlearn": uwlearn.commands.main}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
STATEMENT = re.compile(r"[^\n]*<<'EOF'\n.*?\nEOF$|(?:\\\n|[^\n])+", re.M | re.S)
MOST_SAMPLES = 300


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


@pytest.fixture
def small_jobs(monkeypatch):
    generate, train = uwsim.generate, uwlearn.train

    def few_samples(env, n=None, **options):
        return generate(env, min(n, MOST_SAMPLES) if n else None, **options)

    def brief_training(data=None, **options):
        if data is None:
            options["n"] = MOST_SAMPLES
        default_network = options.get("model") is None and options.get("task") != "range"
        if default_network or options.get("epochs"):
            options["epochs"] = 1
        return train(data, **options)

    def short_noise(seed):
        """In place of the 75 minutes of the stand-in, which tests/recordings simulates."""
        return np.random.default_rng(seed).standard_normal((21, 140 * 1500)).astype(">f4")

    monkeypatch.setattr(uwsim, "generate", few_samples)
    monkeypatch.setattr(uwsim.generation.generate, "generate", few_samples)
    monkeypatch.setattr(uwlearn, "train", brief_training)
    monkeypatch.setattr(uwsim.swellex.simulate, "simulate_sound", short_noise)


def run_shell(code):
    """Our own commands run in this process, which spares their imports and lets the jobs be made small."""
    for statement in STATEMENT.findall(code):
        if program := PROGRAMS.get(statement.partition(" ")[0]):
            arguments = shlex.split(statement.replace("\\\n", " "), comments=True)[1:]
            result = CliRunner().invoke(program, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{statement}\n{result.output}"
        else:
            subprocess.run(statement, shell=True, check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if re.search("```(sh|python)", text(page))])
def test_the_commands_and_snippets_run(page, small_jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(text(page)):
        if language == "sh":
            run_shell(code)
        elif language == "python":
            exec(compile(code, f"a snippet of {page}.md", "exec"), names)


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text(page))):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", BLOCK.sub("", path.read_text(encoding="utf-8")), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_scenario_key_and_variable_is_described():
    kinds = [
        kind for kind in vars(sections).values() if isinstance(kind, type) and issubclass(kind, BaseModel)
    ]
    keys = {key for kind in (uwsim.Scenario, *kinds) if kind is not BaseModel for key in kind.model_fields}
    for page, names in (("scenarios", keys), ("datasets", set(VARIABLES))):
        in_code = " ".join(re.findall(r"`([^`]*)`", BLOCK.sub("", text(page))))
        assert not names - set(re.findall(r"\w+", in_code))


def test_the_stated_limits_are_the_real_ones():
    stated = re.findall(r"^\| ([a-z ]+) \| ([\d,]+) \|", text("limits"), re.M)
    assert {name: int(most.replace(",", "")) for name, most in stated} == LIMITS
