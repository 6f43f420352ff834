"""A file's bytes, its fingerprint and its text."""

import codecs
import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.sample.origin import InputFile, Origin

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


@dataclass(frozen=True)
class Content:
    data: bytes
    origin: Origin

    @classmethod
    def of(cls, path: Path) -> "Content":
        try:
            with path.open("rb") as stream:
                # A pipe or a device has no size to check beforehand.
                data = stream.read() if path.is_file() else _drained(stream, str(path))
        except OSError as error:
            raise InputError(
                f"{path} cannot be opened: {error.strerror}. Check the name and folder."
            ) from None
        if not data or data.isspace():
            raise InputError(f"{path} is empty. Export it again.")
        return cls(data, Origin(str(path), (InputFile(str(path), hashlib.sha256(data).hexdigest()),)))

    def lines(self, encoding: str | None) -> io.TextIOWrapper:
        """The text, with every kind of line end as a newline."""
        name = self.origin.name
        try:
            candidates = [codecs.lookup(encoding).name] if encoding else ENCODINGS
        except LookupError:
            raise InputError(
                f"There is no encoding {encoding!r}. Give one such as utf-8 or cp1251."
            ) from None
        # The start of an ASCII file says all that the whole would.
        evidence = self.data[:4096] if self.data.isascii() else self.data
        match = from_bytes(evidence, cp_isolation=candidates, threshold=10, preemptive_behaviour=False).best()
        if match is None:
            raise InputError(f"{name} is not text in {encoding or 'a usual encoding'}. Save it as UTF-8.")
        return io.TextIOWrapper(io.BytesIO(self.data), match.encoding.replace("utf_8", "utf_8_sig"))


def _drained(stream: io.BufferedReader, name: str) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(1 << 20):
        data.write(chunk)
        limits.check(name, data.tell(), limits.BYTES, "bytes")
    return data.getvalue()
