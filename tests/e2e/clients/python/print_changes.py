"""Prints what python-mysql-replication decodes. See ../cdc_client.h for the settings."""

import os
import sys
import time

from pymysql.err import OperationalError
from pymysqlreplication import BinLogStreamReader
from pymysqlreplication.event import GtidEvent, MariadbGtidEvent
from pymysqlreplication.gtid import Gtid, GtidSet
from pymysqlreplication.row_event import RowsEvent

IS_MARIADB = os.environ["CDC_FLAVOR"] == "mariadb"


def open_stream() -> BinLogStreamReader:
    by_gtid = "CDC_GTID_SET" in os.environ
    return BinLogStreamReader(
        connection_settings={
            "host": "127.0.0.1",
            "port": int(os.environ["CDC_PORT"]),
            "user": os.environ["CDC_USER"],
            "password": os.environ["CDC_PASSWORD"],
        },
        server_id=int(os.environ["CDC_SERVER_ID"]),
        # With this option the library ignores the file and position.
        is_mariadb=IS_MARIADB and by_gtid,
        auto_position=os.environ.get("CDC_GTID_SET"),
        log_file=None if by_gtid else os.environ["CDC_FILE"],
        log_pos=None if by_gtid else int(os.environ["CDC_POSITION"]),
        resume_stream=True,
        blocking=True,
        verify_checksum=True,
        use_column_name_cache=True,
    )


def print_changes(stream: BinLogStreamReader) -> None:
    for event in stream:
        if isinstance(event, RowsEvent):
            for row in event.rows:
                print(f"{stream.log_file}:{stream.log_pos} {type(event).__name__} {row}")
        # The library keeps track of its position, but leaves the GTID set to its caller.
        elif stream.auto_position and isinstance(event, MariadbGtidEvent):
            stream.auto_position = event.gtid
        elif stream.auto_position and isinstance(event, GtidEvent):
            stream.auto_position = str(GtidSet(stream.auto_position) + Gtid(event.gtid))


def main() -> None:
    stream = open_stream()
    while True:
        try:
            print_changes(stream)
        except OperationalError as error:  # The library itself tries to reconnect only once.
            print(error, file=sys.stderr)
        time.sleep(0.2)


if __name__ == "__main__":
    main()
