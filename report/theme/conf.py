"""Sphinx settings for the paper's report and for a user's."""

from collections import Counter
from pathlib import Path

from docutils import nodes

project = "weightedbn"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.mathjax"]
exclude_patterns = ["_*", "theme"]
myst_enable_extensions = ["attrs_block", "dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_render_image_options = {"alt": "A figure drawn by the code above"}
napoleon_use_ivar = True
strip_signature_backslash = True  # Or a fitted attribute loses its trailing underscore.
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_class_signature = "mixed"
add_module_names = False
toc_object_entries = False
default_role = "literal"

html_theme = "furo"
html_title = "Optimal weighting, verified"
html_static_path = ["static"]
html_css_files = ["report.css"]
html_js_files = ["fit.js"]
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False
html_show_search_summary = False  # A page opened from a file may not fetch the others.
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_use_index = False
mathjax_path = "tex-svg-full.js"


def setup(app):
    app.connect("doctree-read", _count_captions)
    app.connect("doctree-resolved", _number_captions)
    app.connect("doctree-resolved", _keep_what_the_pdfs_need)


def _captions(doctree):
    """Sphinx could number the figures, but to it a table from pandas is only raw HTML."""
    for node in doctree.findall(nodes.TextElement):
        if isinstance(node, nodes.caption):
            yield "Figure", node
        elif "table-caption" in node["classes"]:
            yield "Table", node


def _count_captions(app, doctree):
    app.env.metadata[app.env.docname]["captions"] = [kind for kind, _ in _captions(doctree)]


def _number_captions(app, doctree, name):
    """Number through the report in its reading order, alike in the HTML and in the PDFs."""
    numbers = Counter()
    for earlier in app.env.collect_relations():
        if earlier == name:
            break
        numbers.update(app.env.metadata[earlier]["captions"])
    for kind, caption in list(_captions(doctree)):
        numbers[kind] += 1
        caption[:0] = [nodes.strong(text=f"{kind} {numbers[kind]}."), nodes.Text(" ")]


def _keep_what_the_pdfs_need(app, doctree, name):
    if app.builder.name == "singlehtml":
        for node in list(doctree.findall(_is_for_the_screen)):
            node.parent.remove(node)


def _is_for_the_screen(node):
    """Folded code, things to try, and the pages for look-up, which the HTML serves better."""
    if isinstance(node, nodes.section):
        return node[0].astext() == "Try it"
    if isinstance(node, nodes.compound):
        return "lookup" in node["classes"]
    return node.tagname == "HideCodeCellNode"
