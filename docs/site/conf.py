"""Builds the README and `docs/` into a site. The pages are plain Markdown, as a Git host shows it.

The source directory is the repository's root, so that links between them need no change.
"""

project = html_title = "batchmeta"
extensions = ["myst_parser", "sphinx_external_toc", "sphinxcontrib.mermaid"]

include_patterns = ["*.md", "docs/**"]
exclude_patterns = [".*", "build", "var"]  # Only to save walking through them.
external_toc_path = "docs/site/navigation.yml"

# Headings get the anchors that a Git host gives them.
myst_heading_anchors = 6
myst_fence_as_directive = ["mermaid"]
smartquotes = False  # It would turn --grace into a dash and a word.
suppress_warnings = ["misc.highlighting_failure"]  # Pygments knows no CSV, and shows it plain.

html_theme = "furo"
html_show_copyright = html_copy_source = False
