"""Savepoints that are sent with a piece's first statement undo that piece and no other."""

from contextlib import suppress

import pytest
from django.db import DatabaseError, connection, transaction

from batchmeta.databases.savepoints import Savepoints
from tests.engine.jobs import Boom, write, written

pytestmark = [pytest.mark.db, pytest.mark.django_db]


def test_only_the_pieces_that_raise_are_undone():
    with connection.execute_wrapper(savepoints := Savepoints(connection)):
        for number in range(8):
            with suppress(Boom), savepoints.piece():
                if number != 5:
                    write([number])
                if number in (1, 2, 5):
                    raise Boom
    assert written() == [0, 3, 4, 6, 7]


def test_a_statement_that_cannot_be_parsed_never_undoes_the_piece_before_unseen():
    with transaction.atomic(), connection.execute_wrapper(savepoints := Savepoints(connection)):
        for number in range(3):
            with savepoints.piece():
                write([number])
        with pytest.raises(DatabaseError), savepoints.piece(), connection.cursor() as cursor:
            cursor.execute("INSERT nonsense (")
        assert transaction.get_rollback() or written() == [0, 1, 2]
