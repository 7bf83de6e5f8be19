"""The route that stores a file for later jobs."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from batchmeta.api import access, media
from batchmeta.api.serializers import jobs, requests
from batchmeta.api.views.base import Resource
from batchmeta.exceptions import InvalidParameters
from batchmeta.imports import uploads


class Uploads(Resource):
    """The route `uploads/`, for generated clients, which cannot send `payload.NAME` parts."""

    parser_classes = [media.MultipartParser]
    serializer_class = jobs.StoredFile

    def allows(self, user: Any) -> bool:
        return access.may_launch_any(user)

    def create(self, request: Request) -> Response:
        """Store a file for later jobs. The same name and content give the same answer."""
        body = requests.Upload(data=media.body_of(request))
        body.is_valid(raise_exception=True)
        upload, *more = request.FILES.getlist("file")
        if more:
            raise InvalidParameters({"file": "It is given twice"})
        return self.answer({"file": str(uploads.upload(upload, user=request.user))})
