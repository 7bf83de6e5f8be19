"""The part of a form in which whoever has a table says how to read it."""

from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

from django import forms
from django.forms.boundfield import BoundField
from django.utils.translation import gettext_lazy as _

from batchmeta.files import File
from batchmeta.imports import samples
from batchmeta.tables.formats import FORMATS
from batchmeta.tables.spreadsheet import column_key
from batchmeta.tables.table import MAX_FOOTER_ROWS, MAX_HEADER_LINE, Table

IGNORE = "-"
ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": _("Western European (Windows)"),
    "cp1250": _("Central European (Windows)"),
    "cp1251": _("Cyrillic (Windows)"),
    "cp1253": _("Greek (Windows)"),
    "cp1254": _("Turkish (Windows)"),
    "cp1255": _("Hebrew (Windows)"),
    "cp1256": _("Arabic (Windows)"),
    "cp1257": _("Baltic (Windows)"),
    "mac-roman": _("Western European (Mac)"),
    "utf-16": _("UTF-16 (Unicode text)"),
    "cp932": _("Japanese (Shift JIS)"),
    "gb18030": _("Simplified Chinese (GB)"),
    "cp950": _("Traditional Chinese (Big5)"),
    "cp949": _("Korean (Windows)"),
}
DATE_ORDERS = {
    "": _("As the file shows"),
    "DMY": _("Day first: 31.01.2026, 31/01/26"),
    "MDY": _("Month first: 01/31/2026"),
    "YMD": _("Year first: 2026.01.31"),
}
DECIMAL_SEPARATORS = {
    "": _("As the file shows"),
    ".": _("Point: 1,234.50"),
    ",": _("Comma: 1.234,50"),
}
DELIMITERS = {
    "": _("As the file shows"),
    ",": _("Comma"),
    ";": _("Semicolon"),
    "\t": _("Tab"),
    "|": _("Vertical bar"),
}
OF_SOME_FORMATS = {option for format in FORMATS for option in format.options}


class TableForm(forms.Form):
    """A table's options and, once there is a file, its first rows and a field for each heading.

    `before` is the table whose options it starts with. `known` are the keys that headings may be
    matched to, if anybody can tell. `matches` has the key, or `IGNORE`, that a heading starts with.
    `required` has the error to show for each key to which no heading is matched.
    """

    use_required_attribute = False

    def __init__(
        self,
        data: Any,
        prefix: str,
        file: File | None,
        before: Table | None = None,
        known: Sequence[str] = (),
        matches: Mapping[str, str] = {},
        required: Mapping[str, str] = {},
    ) -> None:
        super().__init__(data.copy(), prefix=prefix)
        self.file, self._before, self._known, self._required = file, before, known, required
        for name, field in _option_fields(before.options if before else {}).items():
            self._add(name, field)
        self.sample = None
        if file and self.is_valid():
            self.sample = samples.sample(Table(file, **self._options()), known)
            self._fit_to_sample(self.sample, matches)
            self.full_clean()

    @property
    def table(self) -> Table | None:
        """The table as the form describes it, or None while the form shows an error."""
        if not (self.file and self.sample and self.is_valid()) or self.sample.error:
            return None
        headings = self.sample.headings
        chosen = {key: self.cleaned_data[_field_name(key)] for key in headings}
        columns = {headings[key]: to for key, to in chosen.items() if to not in ("", IGNORE)}
        is_as_read = all(column_key(to) == column_key(key) for key, to in chosen.items())
        is_as_read &= not self.sample.needs_columns
        return Table(self.file, columns=None if is_as_read else columns, **self._options())

    def problem(self) -> str:
        """Say why the table cannot be read yet. A column that needs a choice may be off screen."""
        if unmatched := [str(field.label) for field in self.column_fields() if field.errors]:
            return _("Choose how to read these columns: %(names)s.") % {
                "names": ", ".join(unmatched)
            }
        return str(_("The file cannot be read yet. See below."))

    def option_fields(self) -> list[BoundField]:
        """Return the fields of the options that apply to this kind of file."""
        kind = self.sample and self.sample.kind
        taken = next((each.options for each in FORMATS if each.name == kind), OF_SOME_FORMATS)
        options = (field for field in self if not field.name.startswith("column-"))
        return [f for f in options if f.name in taken or f.name not in OF_SOME_FORMATS]

    def column_fields(self) -> list[BoundField]:
        """Return a field for each of the file's headings, in order."""
        return [field for field in self if field.name.startswith("column-")]

    def clean(self) -> None:
        seen = set[Any]()
        for field in self.column_fields():
            if (key := self.cleaned_data.get(field.name)) in seen:
                self.add_error(field.name, _("Another column is already matched to this field."))
            seen.update({key} - {None, "", IGNORE})
        if self.column_fields() and not (seen or self.errors):
            self.add_error(None, _("Every column is ignored."))
        if seen and not self.errors:
            for key, message in self._required.items():
                if _field_in(key) not in map(_field_in, seen):
                    self.add_error(None, message)

    def _add(self, name: str, field: forms.Field) -> None:
        """Add a field, which has its initial value unless the page that was sent had it."""
        self.fields[name] = field
        initial = "" if field.initial is None else field.initial
        self.data.setdefault(self.add_prefix(name), initial)  # type: ignore[attr-defined]

    def _options(self) -> dict[str, Any]:
        filled = ((k, v) for k, v in self.cleaned_data.items() if v not in (None, ""))
        given = {k: v for k, v in filled if not k.startswith("column-")}
        if self._before and given.get("date_format") == str(self._before.date_format):
            given["date_format"] = self._before.date_format
        texts = given.get("null_values", "").split(",")
        return given | {"null_values": [*filter(None, map(str.strip, texts))]}

    def _fit_to_sample(self, sample: samples.Sample, matches: Mapping[str, str]) -> None:
        if sample.sheets:
            choices = [("", "———"), *((title, title) for title in sample.sheets)]
            self.fields["sheet"].widget = forms.Select(choices=choices)
        for option, cell in sample.unclear.items():
            if not self.cleaned_data.get(option):
                hint = _(
                    "The file has “%(cell)s”. If that is a date or a number, choose its format."
                )
                self.fields[option].help_text = hint % {"cell": cell}
        before = (self._before.columns if self._before else None) or {}
        matched = {column_key(heading): key for heading, key in {**matches, **before}.items()}
        for key, heading in sample.headings.items():
            start = matched.get(column_key(key), key)
            self._add(_field_name(key), self._column_field(heading, start))

    def _column_field(self, heading: str, key: str) -> forms.Field:
        label = {"aria-label": _("Read %(heading)s as") % {"heading": heading}}
        if not self._known:
            widget = forms.TextInput(label | {"placeholder": _("Ignore")})
            return forms.CharField(label=heading, initial=key, required=False, widget=widget)
        names = {column_key(name): name for name in self._known}
        choices = {"": _("Choose…"), IGNORE: _("Ignore"), **{name: name for name in self._known}}
        if column_key(key) in names:
            key = names[column_key(key)]
        elif key.startswith("_") or self._names_relation(key):
            # A writer passes over the first kind, and an export of skipped rows has them.
            choices[key] = key
        return forms.ChoiceField(
            label=heading,
            initial=key if key in choices else "",
            choices=choices,
            widget=forms.Select(label),
            error_messages={"required": _("Match this column, or ignore it.")},
        )

    def _names_relation(self, key: str) -> bool:
        return _field_in(key) in self._known


def _field_in(key: str) -> str:
    return key.partition("__")[0].removesuffix("_id")


def _field_name(key: str) -> str:
    # By its heading, so that a choice outlasts another sheet or a corrected file.
    return f"column-{crc32(key.encode(errors='replace')):08x}"


def _option_fields(before: dict[str, Any]) -> dict[str, forms.Field]:
    def choice(name: str, label: Any, choices: dict[str, Any]) -> forms.Field:
        # Code may have given it a value that is not among those offered.
        initial = str(before.get(name, next(iter(choices))))
        offered = choices if initial in choices else choices | {initial: initial}
        return forms.ChoiceField(label=label, choices=offered, initial=initial, required=False)

    return {
        "encoding": choice("encoding", _("Encoding"), ENCODINGS),
        "sheet": forms.CharField(
            label=_("Sheet"), initial=before.get("sheet"), required=False, strip=False
        ),
        "date_format": choice("date_format", _("Date order"), DATE_ORDERS),
        "decimal_separator": choice(
            "decimal_separator", _("Decimal separator"), DECIMAL_SEPARATORS
        ),
        "null_values": forms.CharField(
            label=_("Texts for no value"),
            initial=", ".join(before.get("null_values", ())),
            required=False,
            help_text=_("Such as n/a, with commas between them."),
        ),
        "delimiter": choice("delimiter", _("Separator of cells"), DELIMITERS),
        "header_line": forms.IntegerField(
            label=_("Line of the headings"),
            initial=before.get("header_line"),
            required=False,
            min_value=1,
            max_value=MAX_HEADER_LINE,
            widget=forms.TextInput({"inputmode": "numeric"}),
        ),
        "footer_rows": forms.IntegerField(
            label=_("Rows to leave out at the end"),
            initial=before.get("footer_rows"),
            required=False,
            min_value=0,
            max_value=MAX_FOOTER_ROWS,
            widget=forms.TextInput({"inputmode": "numeric"}),
            help_text=_("Such as totals. With 0, the last row is imported whatever it holds."),
        ),
    }
