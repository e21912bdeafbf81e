"""Sphinx's settings for the site. `.ci/docs` builds it."""

import sys
from pathlib import Path

import needsim

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))

project = "needsim"
release = needsim.__version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "contents_from_index",
    "source_pages",
]

root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "notebooks/*.ipynb", "python/**.md"]
exclude_patterns = [".*", "build", "docs/_site"]
templates_path = [str(HERE / "templates")]
smartquotes_action = "D"  # Dashes only: the quotes in a docstring are Python's.

myst_heading_anchors = 4
myst_enable_extensions = ["dollarmath"]
nb_execution_mode = "off"

default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"needsim {release}"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_extra_path = ["root"]
html_copy_source = False
html_show_copyright = False
copybutton_exclude = ".gp, .go"
