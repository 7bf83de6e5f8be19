import re
from pathlib import Path

import pytest
from django.utils.html import strip_tags

import batchmeta

TEMPLATES = sorted((Path(batchmeta.__file__).parent / "templates").rglob("*.html"))
MARKED = re.compile(r"{% blocktranslate.*?{% endblocktranslate %}|{%.*?%}|{{.*?}}|{#.*?#}", re.S)
SHOWN_ATTRIBUTES = re.compile(r'\b(?:title|aria-label|placeholder|alt)="([^"]*)"')


@pytest.mark.once
def test_every_word_of_every_template_is_marked_for_translation():
    unmarked = {}
    for template in TEMPLATES:
        markup = re.sub(
            r"<code>.*?</code>|&\w+;|batch-[\w-]+", "", MARKED.sub("", template.read_text())
        )
        text = " ".join([strip_tags(markup), *SHOWN_ATTRIBUTES.findall(markup)])
        if words := re.findall(r"[A-Za-z]{2,}", text):
            unmarked[template.name] = words
    assert TEMPLATES
    assert unmarked == {}
