"""Which photo and settings made each file of an output folder: one JSON line per write."""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from unshade import __version__
from unshade.core.errors import NoPicture, UnshadeError, check_version
from unshade.io.layer_files import is_ours
from unshade.io.pixels import decode_file

JOURNAL_NAME = ".unshade-journal.jsonl"
JOURNAL_VERSION = 1


class Work(Protocol):
    @property
    def photo(self) -> Path: ...
    @property
    def outputs(self) -> list[Path]: ...
    @property
    def settings(self) -> object: ...


class Receipt(NamedTuple):
    size: int
    modified: int
    digest: str


class Entry(NamedTuple):
    name: str  # the photo's
    place: str  # a hash of its path, which is no business of whoever gets the folder
    content: str
    settings: str
    receipt: list[Any] | None = None  # of the output; None while it is being replaced


def receipt_of(path: Path) -> Receipt:
    status = path.stat()
    return Receipt(status.st_size, status.st_mtime_ns, digest(path))


class Journal:
    def __init__(
        self, folder: Path, model_checksum: str, overwrite: bool = False, noted: bool = True
    ) -> None:
        """`noted` says that the outputs bear Unshade's note, as layer files do."""
        self.folder, self.path, self.noted = folder, folder / JOURNAL_NAME, noted
        self.maker, self.overwrite = (__version__, model_checksum), overwrite
        self.entries: dict[str, Entry] = {}
        self.receipts: dict[str, list[Any]] = {}  # each file's latest, which outlives a claim
        self.displaced: dict[Path, tuple[Entry, int]] = {}  # with the file's time of change
        with suppress(FileNotFoundError), self.path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError, LookupError):  # a kill can cut a line off
                    record = json.loads(line)
                    check_version(self.path, record.pop("version"), JOURNAL_VERSION)
                    file = record.pop("file")
                    self._take(file, Entry(**record))

    def begin(self, job: Work, content: str | None = None, context: str = "") -> Entry | None:
        """What to record once the job is done, or None if it is done already.

        `content` is the photo's digest, and `context` stands for all else that the result needs.
        Raises UnshadeError if doing it would replace something that cannot be made again.
        """
        entry = Entry(
            job.photo.name,
            _hashed(os.path.realpath(job.photo)),
            digest(job.photo) if content is None else content,
            _hashed((self.maker, job.settings, context)),
        )
        if not self.overwrite:
            if all(self._is_current(output, entry) for output in job.outputs):
                return None
            for output in job.outputs:
                if objection := self._objection(output, entry):
                    raise UnshadeError(
                        f"{job.photo}: {output} {objection}; move it, or pass --overwrite"
                    )
        return entry

    def replacing(self, job: Work, entry: Entry) -> None:
        """Claim the names first, lest the new files be taken for a user's own after a kill."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for output in job.outputs:
            if (earlier := self.entries.get(self._key(output))) and output.exists():
                self.displaced[output] = earlier, output.stat().st_mtime_ns
        self._append(dict.fromkeys(job.outputs, entry))

    def abandon(self, job: Work) -> None:
        """After a failure, every file that had a guard has one: its old one, or a new one."""
        for path in job.outputs:
            if path in self.displaced:
                entry, time = self.displaced.pop(path)
                with suppress(OSError):  # the failure itself is what the user must hear of
                    if path.stat().st_mtime_ns != time:
                        claim = self.entries[self._key(path)]
                        entry = claim._replace(receipt=list(receipt_of(path)))
                    self._append({path: entry})

    def record(self, job: Work, entry: Entry, write: Callable[[], Sequence[Receipt]]) -> None:
        self.replacing(job, entry)
        try:
            self.finish(job, entry, write())
        finally:
            self.abandon(job)

    def finish(self, job: Work, entry: Entry, receipts: Sequence[Receipt]) -> None:
        for output in job.outputs:
            self.displaced.pop(output, None)
        pairs = zip(job.outputs, receipts, strict=True)
        self._append({path: entry._replace(receipt=list(receipt)) for path, receipt in pairs})

    def _is_current(self, output: Path, wanted: Entry) -> bool:
        entry = self.entries.get(self._key(output))
        if not (entry and entry.receipt and output.is_file()):
            return False
        same = (entry.content, entry.settings) == (wanted.content, wanted.settings)
        return same and (_is_untouched(output, Receipt(*entry.receipt)) or _opens(output))

    def _objection(self, output: Path, wanted: Entry) -> str | None:
        if not output.exists() or not output.stat().st_size:
            return None
        entry = self.entries.get(self._key(output))
        if not (entry and (entry.receipt or not self.noted or is_ours(output))):
            return "exists, and no run into this folder made it"
        if entry.place != wanted.place and entry.content != wanted.content:
            return f"was made from another photo, {entry.name}"
        receipt = self.receipts.get(self._key(output))
        if not receipt or _is_untouched(output, Receipt(*receipt)) or not _opens(output):
            return None
        if entry.receipt:
            return "was changed after Unshade wrote it"
        return "was changed, by a run that was killed or by someone since"

    def _take(self, key: str, entry: Entry) -> None:
        self.entries[key] = entry
        if entry.receipt:
            self.receipts[key] = entry.receipt

    def _key(self, output: Path) -> str:
        return output.relative_to(self.folder).as_posix()

    def _append(self, entries: dict[Path, Entry]) -> None:
        keyed = {self._key(path): entry for path, entry in entries.items()}
        records = [{"version": JOURNAL_VERSION, "file": k, **e._asdict()} for k, e in keyed.items()]
        if records:
            with self.path.open("a", encoding="ascii") as file:  # the newline ends any cut line
                file.write("".join(f"\n{json.dumps(record)}" for record in records))
            for key, entry in keyed.items():
                self._take(key, entry)


def _is_untouched(path: Path, receipt: Receipt) -> bool:
    status = path.stat()
    if status.st_size != receipt.size:
        return False
    return status.st_mtime_ns == receipt.modified or digest(path) == receipt.digest


def _opens(path: Path) -> bool:
    """A changed file that opens is someone's work. One that does not is damage, and is redone."""
    if path.suffix == ".npz":
        return zipfile.is_zipfile(path)
    try:
        decode_file(path)
    except UnshadeError as error:
        return isinstance(error, NoPicture)
    return True


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
