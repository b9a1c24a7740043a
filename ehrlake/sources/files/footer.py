"""The lines that database tools and report writers put under a table."""

import re

_ROWS = r"(?:rows?|records?|lines?|row\(s\)|record\(s\)|entries|items|results)"
_COUNT = r"(\d{1,3}(?:[ ,.]\d{3})+|\d{1,18})"
_FOOTER = re.compile(
    rf"""[\#(\[\-*\s]*(?:
        (?:total[:\s]*(?:of\s)?)? {_COUNT} \s+ {_ROWS} (?:\s[a-z\s]+)? (?:\s(?:in\s|\()[^;]*)?
      | (?:(?:total|number\sof|no\.\sof)\s+)? {_ROWS} (?:\s?[a-z]+)? [:=\s]+ {_COUNT}
      | count [:=\s]+ {_COUNT}
      | (?:grand\s)?(?:totals?|sum) [:\s] [-\d\s.,]*
      | completion\stime:.* | end\sof\s(?:report|file|data)
    )[)\].\-*\s]*""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST = 2**20
_LONGEST_LINE = 2**12


def without_footer(data: bytes, delimiter: str) -> tuple[bytes, int | None]:
    """The end of a file less its footer, and the rows that the footer counts.

    The count is 0 if the footer states none, and None if there is no footer.
    """
    end, cut, stated = len(data), len(data), None
    while end and len(data) - end < _LONGEST:
        start = data.rfind(b"\n", 0, end - 1) + 1
        line = data[start:end].decode().replace(delimiter, " ").replace('"', " ").strip()
        if line:
            line = " ".join(line.split())
            if len(line) > _LONGEST_LINE or not (match := _FOOTER.fullmatch(line)):
                break
            if _starts_like_a_row(data, start, delimiter):
                break
            cut, stated = start, stated or 0
            if count := next(filter(None, match.groups()), None):
                stated = int(re.sub(r"\D", "", count))
        end = start
    return data[:cut], stated


def _starts_like_a_row(data: bytes, start: int, delimiter: str) -> bool:
    """Whether a row above has the same first cell, as where `total` is a kind of operation."""
    first, found, rest = data[start : data.find(b"\n", start)].partition(delimiter.encode())
    if not first.strip(b' "') or not rest.strip(b' \r"' + found):
        return False
    return data.startswith(first + found, 0, start) or b"\n" + first + found in data[:start]
