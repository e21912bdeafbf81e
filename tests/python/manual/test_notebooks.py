"""The notebooks run from top to bottom, and are committed fit to read without running."""

import re
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[3] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


class ThisInterpreter(KernelSpecManager):
    """Passes over any `python3` kernel that is installed for another environment."""

    def get_kernel_spec(self, kernel_name):
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=launch, language="python")


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def complaints(notebook):
    return [
        output
        for output in outputs(notebook)
        if output.output_type == "error" or output.get("name") == "stderr"
    ]


def pictures(notebook):
    """How many pictures each cell shows."""
    return [
        sum("image/png" in output.get("data", {}) for output in cell.outputs)
        for cell in code_cells(notebook)
    ]


def test_all_the_notebooks_are_there():
    assert sorted(int(path.name.partition("_")[0]) for path in NOTEBOOKS) == list(range(1, 11))


@each_notebook
def test_a_notebook_runs_without_warnings_and_draws_its_pictures(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # The kernel then draws inline.
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    committed, fresh = (nbformat.read(path, as_version=4) for _ in range(2))
    kernel = AsyncKernelManager(kernel_spec_manager=ThisInterpreter())
    NotebookClient(fresh, km=kernel, timeout=300).execute(cwd=str(tmp_path), cleanup_kc=True)
    assert complaints(fresh) == []
    assert pictures(fresh) == pictures(committed)


@each_notebook
def test_a_committed_notebook_holds_the_outputs_of_one_clean_run(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert sum(pictures(notebook)) > 0
    assert complaints(notebook) == []


@each_notebook
def test_a_committed_notebook_is_small_and_holds_nothing_of_one_machine(path):
    notebook = nbformat.read(path, as_version=4)
    assert path.stat().st_size < 500_000
    assert notebook.metadata.kernelspec.name == "python3"
    assert "widgets" not in notebook.metadata
    assert not any("execution" in cell.metadata for cell in notebook.cells)
    for output in outputs(notebook):
        shown = output.get("data", {"text/plain": output.get("text", "")})
        assert shown.keys() <= {"text/plain", "text/html", "image/png", "image/svg+xml"}
        assert not re.search(r"(?<![\w<])/\w+/\w+| at 0x[0-9a-f]+", shown["text/plain"])


@each_notebook
def test_a_notebooks_relative_links_resolve(path):
    cells = nbformat.read(path, as_version=4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert links
    assert [link for link in links if not (FOLDER / link).exists()] == []
