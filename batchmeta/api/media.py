"""What the API reads and writes, whatever the site's defaults are."""

import codecs
import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError, UnsupportedMediaType
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from batchmeta.api import limits
from batchmeta.api.problems import LengthRequired, TooLarge
from batchmeta.definitions.payload_limits import MAX_DEPTH

# Django decodes the query and the form with any codec that Content-Type names, even rot13.
CHARSETS = ("utf-8", "ascii", "iso8859-1")


def check_charset(request: Request) -> None:
    """Refuse a request whose Content-Type names an unsupported character set."""
    if request.encoding and codecs.lookup(request.encoding).name not in CHARSETS:
        raise UnsupportedMediaType("", "Send text as UTF-8.")


def body_of(request: Request) -> dict[str, Any]:
    """Return the parsed body, which must be an object or a form."""
    if "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length"):
        raise LengthRequired("Send the body whole, with a Content-Length.")
    # Generated clients send `null` for a body that is left out.
    if not isinstance(request.data, dict | None):
        raise ParseError("The body must be a JSON object.")
    return request.data or {}


class JsonParser(parsers.BaseParser):
    """Parses JSON, within the limits on size and depth."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        _check_length(parser_context, limits.MAX_JSON_BYTES)
        try:
            return json.load(stream)
        except RecursionError:
            raise TooLarge(f"Values may be nested {MAX_DEPTH} levels deep.") from None
        except ValueError as error:
            raise ParseError(f"The body is not JSON: {error}") from None


class MultipartParser(parsers.MultiPartParser):
    """Parses a form with uploads, within the limit on size."""

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        _check_length(parser_context, limits.MAX_MULTIPART_BYTES)
        return super().parse(stream, media_type, parser_context)


class OneRenderer(DefaultContentNegotiation):
    """Ignores `Accept` and `?format=`, since each route answers in one format."""

    def select_renderer(
        self, request: Any, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        [renderer] = renderers
        return renderer, renderer.media_type


def _check_length(context: Mapping[str, Any], limit: int) -> None:
    request = context["request"]
    if int(request.META.get("CONTENT_LENGTH") or 0) > limit:
        raise TooLarge(f"A body of this type may take {limit:,} bytes.")
