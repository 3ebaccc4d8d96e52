"""Read a `postgresql://` URL, and keep its password out of everything that is shown."""

import os
import re
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from erstwhile.errors import InputError

_SCHEMA = re.compile(r"[a-z_][a-z0-9_]{0,62}")
_SEARCH_PATH = re.compile(r"search_path=(\w+)")
_SECRET = ("password", "secret", "_key")
_FORM = "postgresql://user:password@host:port/database, with any @ / ? or % in the password percent-encoded"
_DEFAULTS = {
    "application_name": "erstwhile",
    # A server that vanishes without closing the connection is noticed in about half a minute.
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}


class Address:
    """`parameters` are for libpq, `schema` holds the store's tables, and `shown` is the URL without its secrets."""

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        place, _, query = rest.partition("?")
        credentials, at, server = place.rpartition("@")
        options = [(unquote(name), value) for name, _, value in (o.partition("=") for o in query.split("&") if o)]
        # Where libpq would cut elsewhere, part of the password would be taken for a host, and be sent and shown.
        if "@" in credentials or "/" in credentials or "\0" in url or ("@" in query and not at and "/" not in place):
            raise InputError("location", f"is not a URL such as {_FORM}")
        self.parameters = _parameters(_url(f"{scheme}://{place}", [o for o in options if o[0] != "schema"]))
        if not re.fullmatch(r"[\d,]*", self.parameters.get("port", "")):
            raise InputError("location", f"has a port that is not a number; write {_FORM}")
        public = [option for option in options if not option[0].endswith(_SECRET)]
        self.shown = _url(f"{scheme}://{credentials.partition(':')[0]}{at}{server}", public)
        first_on_path = _SEARCH_PATH.search(self.parameters.get("options", ""))
        self.schema = dict(options).get("schema", first_on_path[1].lower() if first_on_path else "erstwhile")
        if not _SCHEMA.fullmatch(self.schema):
            raise InputError("location", "its schema must be up to 63 lower-case letters, digits and underscores")

    def __repr__(self) -> str:
        return f"Address({self.shown!r})"


def _url(place: str, options: list[tuple[str, str]]) -> str:
    return place + ("?" + "&".join(f"{name}={value}" for name, value in options) if options else "")


def _parameters(url: str) -> dict[str, str]:
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        given = None  # libpq's message quotes the URL, so it must not even be the context of ours
    if given is None:
        raise InputError("location", f"is malformed or has an unknown parameter; write {_FORM}")
    patience = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "4")}
    return _DEFAULTS | patience | given | {"client_encoding": "UTF8"}
