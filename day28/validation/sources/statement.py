"""Refuses a query that is not one SELECT, before a database sees it."""

import re

from day28.domain.errors import InputError

_WRITING = {
    *("INSERT", "UPDATE", "DELETE", "MERGE", "INTO", "TRUNCATE", "DROP", "ALTER", "CREATE"),
    *("GRANT", "REVOKE", "DENY", "COMMIT", "EXEC", "EXECUTE", "SHUTDOWN", "DBCC"),
    *("OPENQUERY", "OPENROWSET", "OPENDATASOURCE", "DBLINK", "DBLINK_EXEC", "LOAD_FILE"),
    *("LO_IMPORT", "LO_EXPORT", "PG_READ_FILE", "PG_READ_BINARY_FILE", "SET_CONFIG"),
}
_ALSO_FUNCTIONS = ("INSERT", "TRUNCATE")  # in MySQL, of text and of numbers
# MySQL runs what stands in such a comment.
_LIVE_COMMENT = re.compile(r"/\*M?!")


def one_select(query: str, dialect: str) -> str:
    """The query without its closing semicolon. `dialect` is SQLGlot's name.

    >>> one_select("SELECT ';' AS mark FROM results; -- all of them", "sqlite")
    "SELECT ';' AS mark FROM results"
    """
    import sqlglot

    try:
        tokens = sqlglot.tokenize(query, dialect)
    except sqlglot.errors.TokenError:
        raise InputError("lims.not_one_select") from None
    # As written, so that a word in quotes is no keyword.
    words = [query[token.start : token.end + 1].upper() for token in tokens]
    while words[-1:] == [";"]:
        words.pop()
    if not words or words[0] not in ("SELECT", "WITH", "(") or ";" in words or _LIVE_COMMENT.search(query):
        raise InputError("lims.not_one_select")
    depth = 0
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in _WRITING and not (word in _ALSO_FUNCTIONS and following == "("):
            raise InputError("lims.writing_word", word=word)
        if (depth := depth + (word == "(") - (word == ")")) < 0:
            raise InputError("lims.not_one_select")
    return query[: tokens[len(words) - 1].end + 1].strip()
