"""The manual builds, its links lead somewhere, and its commands work. CONTRIBUTING.md states the rules for a page."""

import ast
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

DOCS = ROOT / "docs"
CHAPTERS = sorted(set(DOCS.rglob("*.md")) - {DOCS / "SUMMARY.md"})
TUTORIALS = [page for page in CHAPTERS if page.parent.name == "tutorials"]
GUIDES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(page for page in CHAPTERS if page not in TUTORIALS)]
PAGES = [*TUTORIALS, *GUIDES, DOCS / "SUMMARY.md", ROOT / "ARCHITECTURE.md", ROOT / "CHANGELOG.md"]

# Other people's files, by the names that the manual gives them.
FILES = {
    "g132010.003058": "geqdsk/efit_diiid_132010.geqdsk",
    "p132010.003058.peq": "profiles/diiid_132010.pfile",
    "input.gacode": "profiles/diiid_141397.input.gacode",
    "input.cgyro": "inputs/cgyro/reg01.input.cgyro",
    "O2.txt": "lxcat/O2_ISTLisbon.txt",
}
QUICK = {"examples", "check", "inspect", "import", "schema"}
LONG = {"run", "scan", "converge", "compare", "predict"}

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`([^`]+)`")
EQUATION = re.compile(r"\$\$([^$]+)\$\$|\$([^$]+)\$")
# As in 0.251 ± 0.004 and (1.22 ± 0.03)e14.
MEASURED = re.compile(r"(-?[\d.]+) ± ([\d.]+)(?:\)e(-?\d+))?")


def name(page: Path) -> str:
    return str(page.relative_to(ROOT))


def blocks(page: Path) -> list[tuple[str, str]]:
    """Each block of code, after its language."""
    return BLOCK.findall(page.read_text("utf-8"))


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text("utf-8"))


def equations(page: Path) -> list[str]:
    return [display or inline for display, inline in EQUATION.findall(CODE.sub("", prose(page)))]


def anchors(page: Path) -> set[str]:
    """As mdBook and a repository's web view both make them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def shell(script: str, folder: Path) -> str:
    """Runs it as a reader would who has installed Gyrant, and returns its standard output."""
    environment = os.environ | {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-euo", "pipefail", "-c", script]
    reply = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False)
    assert reply.returncode == 0, f"{script}\n{reply.stderr}"
    return reply.stdout


def save_case(block: str, folder: Path) -> None:
    if heading := re.match(r"# (\S+\.toml)\n", block):
        (folder / heading[1]).write_text(block, "utf-8")


def measured(text: str) -> list[tuple[float, float]]:
    found = MEASURED.findall(text)
    return [(float(f"{value}e{power or 0}"), float(f"{error}e{power or 0}")) for value, error, power in found]


def commands(script: str) -> Iterator[list[str]]:
    """The words after each `gyrant` in a script, whatever launches it. A quotation may span lines."""
    for line in re.findall(r"(?:'[^']*'|[^'\n])+", script):
        words = shlex.split(line, comments=True)
        if "-c" in words:
            yield from commands(words[words.index("-c") + 1])
        elif "gyrant" in words[:-1] and words[0] != "cargo":
            yield words[words.index("gyrant") + 1 :]


@cache
def options(command: str) -> set[str]:
    """Those that its help lists. A command that does not exist has no help."""
    return set(re.findall(r"--[a-z-]+", shell(f"gyrant {shlex.quote(command)} --help", ROOT)))


def as_check(words: list[str]) -> list[str]:
    """The command that validates a long one's case, with the keys that it sets."""
    check = ["check", words[1]]
    if words[0] == "predict":
        check += ["--set", "geometry.radius=0.5", "--set", "physics.nonlinear=true"]
    for option, value in pairwise(words):
        if option in ("--set", "--vary"):
            check += ["--set", value if option == "--set" else re.split("[,:]", value)[0]]
    return [word.replace("$SLURM_PROCID", "0") for word in check]


def test_the_book_builds_with_every_page_and_equation(tmp_path: Path) -> None:
    assert shutil.which("mdbook"), "install mdBook, as .ci/run does"
    command = ["mdbook", "build", "--dest-dir", tmp_path]
    reply = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    assert reply.returncode == 0 and not re.search("WARN|ERROR", reply.stderr), reply.stderr
    for page in CHAPTERS:
        built = tmp_path / page.relative_to(DOCS).with_suffix(".html")
        assert built.exists(), f"SUMMARY.md does not list {name(page)}"
        html = built.read_text("utf-8")
        assert html.count('<span class="katex">') == len(equations(page)), name(page)
        assert anchors(page) <= set(re.findall(r'<h\d id="([^"]+)"', html)), name(page)
        assert not re.search(r'<(script|link|img)\b[^>]*="(https?:)?//', html), f"{name(page)} needs the network"
    (style,) = tmp_path.rglob("equations*.css")
    assert set(re.findall(r"url\((\w+)", style.read_text("utf-8"))) == {"data"}


def test_equations_hold_nothing_that_a_web_view_takes_for_markdown() -> None:
    found = [equation for page in CHAPTERS for equation in equations(page)]
    assert found
    assert not [equation for equation in found if re.search(r"[*<|]|\\[^a-zA-Z]", equation)]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_and_anchors_resolve(page: Path) -> None:
    broken = []
    for link in re.findall(r'(?:\]\(|src=")([^)"\s]+)', CODE.sub("", prose(page))):
        if re.match("https?://", link):
            continue
        file, _, anchor = link.partition("#")
        target = (page.parent / file).resolve() if file else page
        # mdBook points a link to any Markdown file at a page of the book.
        leaves_the_book = page in CHAPTERS and target.suffix == ".md" and target not in CHAPTERS
        if not target.exists() or leaves_the_book or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_pages_that_the_source_names_exist() -> None:
    sources = [*ROOT.glob("crates/**/*.rs"), *ROOT.glob("python/**/*.py")]
    named = {page for source in sources for page in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text("utf-8"))}
    assert named
    assert not [page for page in named if not (ROOT / page).exists()]


def test_commands_and_options_are_in_the_help() -> None:
    for page in TUTORIALS + GUIDES:
        scripts = [block for language, block in blocks(page) if language == "sh"]
        scripts += [code for code in CODE.findall(prose(page)) if re.search(r"(^| )gyrant [a-z]", code)]
        for command, *words in (words for script in scripts for words in commands(script)):
            assert {word for word in words if word.startswith("--")} <= options(command), (name(page), command)


def test_python_examples_parse() -> None:
    examples = [block for page in CHAPTERS for language, block in blocks(page) if language == "python"]
    assert examples
    for example in examples:
        ast.parse(example)


@pytest.mark.parametrize("page", TUTORIALS, ids=name)
def test_a_tutorial_gives_what_it_shows(page: Path, tmp_path: Path) -> None:
    printed, compared = "", 0
    for language, block in blocks(page):
        if language == "toml":
            save_case(block, tmp_path)
        elif language == "sh":
            printed = shell(block, tmp_path)
        else:
            # Another processor gives another sample of the noise, which may lie a few error bars from the page's.
            for shown, error in measured(block):
                assert any(abs(value - shown) <= 5 * error for value, _ in measured(printed)), (shown, printed)
                compared += 1
            assert block.count(" converged") == printed.count(" converged"), printed
    files = [code for code in CODE.findall(prose(page)) if code.startswith("runs/")]
    assert compared and any(file.endswith(".svg") for file in files)
    assert not [file for file in files if not (tmp_path / file).exists()]


@pytest.mark.parametrize("page", [page for page in GUIDES if "sh" in dict(blocks(page))], ids=name)
def test_a_guide_has_valid_cases(page: Path, tmp_path: Path, shared: Path) -> None:
    for file, source in FILES.items():
        (tmp_path / file).symlink_to(shared / "data" / source)
    for language, block in blocks(page):
        if language == "toml":
            save_case(block, tmp_path)
        for words in commands(block) if language == "sh" else []:
            if words[0] in QUICK | LONG:
                words = as_check(words) if words[0] in LONG else words
                shell(" ".join(["gyrant", *(word if word == ">" else shlex.quote(word) for word in words)]), tmp_path)
