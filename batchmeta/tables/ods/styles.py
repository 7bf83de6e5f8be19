"""The number formats of an .ods file, as the codes that an .xlsx file has for them."""

from xml.etree.ElementTree import Element

from batchmeta.tables.workbook import TooLarge
from batchmeta.tables.xlsx.cells import MAX_FORMAT_LENGTH

NUMBER_STYLES = ("number:number-style", "number:percentage-style", "number:currency-style")
MAX_STYLES = 1_000_000
MAX_DIGITS = 30
MAX_ANCESTORS = 10


class OdsStyles:
    """Styles by name. A cell's style names its number's style, or has that of its parent."""

    def __init__(self) -> None:
        self.hidden_sheets = set[str]()
        self._inherits: dict[str, str] = {}
        self._codes: dict[str, str] = {}

    def add(self, element: Element) -> None:
        """Take in an element, if it is a style that bears on values."""
        name = element.get("style:name", "")
        if element.get("style:family") == "table-cell":
            own = element.get("style:data-style-name")
            self._inherits[name] = own or element.get("style:parent-style-name", "")
        elif element.get("style:family") == "table":
            if any(child.get("table:display") == "false" for child in element):
                self.hidden_sheets.add(name)
        elif element.get("number:truncate-on-overflow") == "false":
            self._codes[name] = "[h]:mm:ss"
        elif element.tag in NUMBER_STYLES:
            # A style for negative numbers refers to the plain one.
            maps = (child for child in element if child.tag == "style:map")
            if plain := next((child.get("style:apply-style-name") for child in maps), None):
                self._inherits[name] = plain
            else:
                self._codes[name] = _code(element)
        if len(self._inherits) + len(self._codes) + len(self.hidden_sheets) > MAX_STYLES:
            raise TooLarge(f"it has more than {MAX_STYLES:,} styles")

    def code(self, name: str) -> str:
        """Return the format of a cell that has this style."""
        for _ in range(MAX_ANCESTORS):
            if name in self._codes or name not in self._inherits:
                break
            name = self._inherits[name]
        return self._codes.get(name, "General")


def _code(style: Element) -> str:
    code = ""
    for child in style:
        if child.tag == "number:number":
            code += _digits(child)
        elif child.tag in ("number:scientific-number", "number:fraction"):
            return "General"
        elif child.tag == "number:currency-symbol":
            code += "[$¤]"
        elif child.tag == "number:text":
            is_percent = style.tag == "number:percentage-style"
            pieces = (child.text or "").split("%") if is_percent else [child.text or ""]
            code += "%".join(map(_quoted, pieces))
        if len(code) > MAX_FORMAT_LENGTH:
            raise TooLarge(f"a number format is longer than {MAX_FORMAT_LENGTH:,} characters")
    return code or "General"


def _digits(number: Element) -> str:
    def count(name: str, default: str = "0") -> int:
        return min(int(number.get(f"number:{name}", default)), MAX_DIGITS)

    digits = ["0"] * count("min-integer-digits") or ["#"]
    for text in number:
        if (position := int(text.get("number:position", 0))) < MAX_DIGITS:
            digits = ["#"] * (position + 1 - len(digits)) + digits
            digits[-position - 1] += _quoted(text.text or "")
    places = count("min-decimal-places", number.get("number:decimal-places", "0"))
    grouping = "#," if number.get("number:grouping") == "true" else ""
    return grouping + "".join(digits) + ("." + "0" * places if places else "")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '"\\""') + '"' if text else ""
