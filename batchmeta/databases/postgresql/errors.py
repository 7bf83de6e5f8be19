"""The codes and messages by which PostgreSQL's errors are told apart."""

import re

# Serialization failure, deadlock, lock timeout.
CONTENTION = ("40001", "40P01", "55P03")
# Data exceptions, which Django does not translate for COPY. Outside a view's CHECK OPTION. Too
# large for an index or a page. Nested too deeply.
BAD_VALUE = ("22", "44000", "54000", "54001")
# These raise 54000 as well, for every write, when the server needs a VACUUM.
OUT_OF_IDS = ("GetNewTransactionId", "GetNewMultiXactId")
DUPLICATE = ("23505", "23P01")  # A unique or an exclusion constraint.
IDLE_IN_TRANSACTION = "25P03"
# Early versions of psycopg 3.2 give this error no state, but quote the server.
IDLE_MESSAGE = "terminating connection due to idle-in-transaction timeout"
# Connection exceptions, shutdown or termination, idle timeout, too many connections.
OUTAGE = ("08", "57P", IDLE_IN_TRANSACTION, "53300")
READ_ONLY, NEEDS_AUTOCOMMIT = "25006", "25001"
# An error in connecting comes with no state. The last of these is PgBouncer's.
FULL = re.compile("too many (clients|connections)|connection slots|no more connections")
# When a server connection dies, PgBouncer adds an error of its own to the server's. If that answers
# BEGIN or COMMIT, psycopg reports only that there were two results.
TWO_ANSWERS = re.compile(r"received \d+ results from command")


def sqlstate(error: BaseException) -> str | None:
    """The state of an error that Django passed on from the driver."""
    return driver_sqlstate(error.__cause__)


def driver_sqlstate(error: BaseException | None) -> str | None:
    return getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)  # Or psycopg2's.
