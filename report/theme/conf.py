"""Sphinx settings for both reports."""

project = "weightedbn"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.mathjax"]
exclude_patterns = ["_*", "theme"]
myst_enable_extensions = ["attrs_block", "dollarmath"]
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
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False
html_use_index = False
mathjax_path = "tex-svg-full.js"
