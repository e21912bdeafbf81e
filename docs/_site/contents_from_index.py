"""Makes the site's contents from the links of the front page, which is plain Markdown.

Each `##` section becomes a part of the contents, with the pages that its tables link to in their
first column.
"""

import re

from sphinx.application import Sphinx

SECTION = re.compile(r"^## (.+)\n((?:(?!## ).*\n)*)", re.M)
ROW = re.compile(r"^\| \[([^]]+)\]\(([^)#]+)\.(?:md|ipynb)\)", re.M)


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """Adds a hidden `toctree` for each section, before the first."""
    if name != app.config.root_doc:
        return
    trees = ""
    for caption, section in SECTION.findall(source[0]):
        pages = "".join(f"{title} <{page}>\n" for title, page in ROW.findall(section))
        trees += f"```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}```\n\n"
    source[0] = source[0].replace("\n## ", f"\n{trees}## ", 1)


def setup(app: Sphinx) -> None:
    """Registers the extension."""
    app.connect("source-read", add_contents)
