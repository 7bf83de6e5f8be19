"""`RowDigest`: a short hash of some of a row's columns, worked out by the database."""

from typing import Any

from django.db import models


class RowDigest(models.Func):
    """Equal digests mean that the columns are stored alike. No value has to reach Python."""

    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "to_hex(hashtextextended(ROW(%(expressions)s)::text, 0))"
        return self.as_sql(compiler, connection, template=template)

    def as_mysql(self, compiler: Any, connection: Any) -> Any:
        # Each column by itself, since columns of different collations cannot be joined.
        return self.as_sql(
            compiler,
            connection,
            template="LEFT(SHA2(CONCAT_WS(',', IFNULL(SHA2(%(expressions)s, 256), '')), 256), 16)",
            arg_joiner=", 256), ''), IFNULL(SHA2(",
        )

    def as_sqlite(self, compiler: Any, connection: Any, **extra_context: Any) -> Any:
        template = "SUBSTR(SHA256(QUOTE(%(expressions)s)), 1, 16)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") || ',' || QUOTE(")
