"""Shows each source file or folder that the manual links to as a page, as GitHub does."""

import html
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from pygments.lexers import find_lexer_class_for_filename
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform

linked: set[Path] = set()


class LinkToSource(SphinxTransform):
    """Points a link to anything that is no page of the manual at the page that shows it."""

    default_priority = 500

    def apply(self) -> None:
        """Replaces the links of one document."""
        name = self.env.docname
        for link in list(self.document.findall(is_written_link)):
            path = Path(self.env.relfn2path(link["reftarget"], name)[1])
            if path.exists() and not self.env.path2doc(path):
                linked.add(path)
                page = path.relative_to(self.env.srcdir).as_posix()
                address = "../" * name.count("/") + f"source/{page}.html"
                link.replace_self(nodes.reference("", "", *link[0].children, refuri=address))


def is_written_link(node: nodes.Node) -> bool:
    """Whether it is a Markdown link that MyST has not found a page for."""
    is_link = isinstance(node, addnodes.download_reference | addnodes.pending_xref)
    return is_link and node["reftype"] == "myst" and node["refdomain"] is None


def pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    """A page for each linked file, and for each linked folder one with all its files."""
    for path in sorted(linked):
        body = ""
        for file in sorted(path.glob("*.*")) if path.is_dir() else [path]:
            lexer = find_lexer_class_for_filename(file.name)
            code = app.builder.highlighter.highlight_block(
                file.read_text(encoding="utf-8"), lexer.aliases[0] if lexer else "text", force=True
            )
            body += (f"<h2>{html.escape(file.name)}</h2>" if path.is_dir() else "") + code
        name = path.relative_to(app.srcdir).as_posix()
        title = html.escape(name)
        yield f"source/{name}", {"title": title, "body": f"<h1>{title}</h1>{body}"}, "page.html"


def setup(app: Sphinx) -> None:
    """Registers the extension."""
    app.add_transform(LinkToSource)
    app.connect("html-collect-pages", pages)
