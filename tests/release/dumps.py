"""A database as text. Each function takes its URL."""

import re
import sqlite3
import subprocess
from contextlib import closing
from urllib.parse import urlsplit

from bson import json_util
from pymongo import MongoClient

from tests.support import postgres


def sqlite(url):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database:
        return "\n".join(["PRAGMA foreign_keys=OFF;", *database.iterdump(), ""])


def postgresql(url):
    command = [postgres.binaries() / "pg_dump", "--inserts", "--no-owner", url]
    dump = subprocess.check_output(command, text=True)
    return re.sub(r"^(--|\\|SET |SELECT pg_catalog.set_config|$).*\n", "", dump, flags=re.M)


def mysql(url):
    """For MariaDB too. Its dump program would give MySQL values for generated columns."""
    import MySQLdb

    address, statements = urlsplit(url), ["SET foreign_key_checks = 0"]
    account = {"user": address.username, "database": address.path[1:], "charset": "utf8mb4"}
    with closing(MySQLdb.connect(address.hostname, port=address.port, **account)) as database:
        cursor = database.cursor()
        cursor.execute("SHOW TABLES")
        for (table,) in cursor.fetchall():
            cursor.execute(f"SHOW CREATE TABLE {table}")
            statements.append(cursor.fetchone()[1])
            cursor.execute(f"SELECT * FROM {table}")
            rows = (",".join(_literal(database, value) for value in row) for row in cursor)
            statements += [f"INSERT INTO `{table}` VALUES ({row})" for row in rows]
    return "".join(f"{statement};\n" for statement in [*statements, "SET foreign_key_checks = 1"])


def _literal(database, value):
    return f"X'{value.hex()}'" if isinstance(value, bytes) else database.literal(value).decode()


def mongodb(url):
    with MongoClient(url) as client:
        database = client.get_default_database()
        collections = {
            name: {
                "indexes": list(database[name].list_indexes()),
                "documents": list(database[name].find()),
            }
            for name in sorted(database.list_collection_names())
        }
    return json_util.dumps(collections, json_options=json_util.CANONICAL_JSON_OPTIONS) + "\n"


def restore_mongodb(database, dump):
    for name, collection in json_util.loads(dump).items():
        database.command("createIndexes", name, indexes=collection["indexes"])
        database[name].insert_many(collection["documents"])
