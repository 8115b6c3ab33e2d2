"""Generates what the whole jobs read. The same size always gives the same bytes."""

import gzip
import io
import json
import tarfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random


@cache
def source_lines() -> list[bytes]:
    """Lines like a program's, which compress to about a third."""
    random = Random(0)
    names = ["".join(random.choices("etaoinsrhldcum", k=random.randint(2, 9))) for _ in range(500)]
    shapes = ("const {} = {}({});", "  if ({}.{}) return {};", "  {}.{}({}, true);", "// {} {} {}")
    lines = (random.choice(shapes).format(*random.choices(names, k=3)) for _ in range(20_000))
    return [f"{line}\n".encode() for line in lines]


def sources(count: int) -> Iterator[tuple[str, bytes]]:
    """Paths and contents: 20 files to a folder, most of a few KiB and some much larger."""
    random, lines = Random(count), source_lines()
    for number in range(count):
        length = min(1 + int(random.lognormvariate(4.5, 1)), len(lines))
        start = random.randint(0, len(lines) - length)
        path = f"part{number // 400}/module{number // 20}/file{number}.js"
        yield path, b"".join(lines[start : start + length])


def write_tree(root: Path, files: int) -> int:
    """Returns the number of lines."""
    lines = 0
    for name, text in sources(files):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text)
        lines += text.count(b"\n")
    return lines


def read_tree(root: Path) -> dict[str, bytes]:
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*.js")}


def write_log(folder: Path, parts: int) -> int:
    """Writes log.gz, whose parts hold about half a MiB each. Returns the number of lines."""
    (folder / "log.gz").write_bytes(gzip.compress(b"".join(source_lines()), 6) * parts)
    return len(source_lines()) * parts


def write_package(path: Path, files: int) -> None:
    """An npm tarball, whose package has the file's name."""
    manifest = json.dumps({"name": path.stem, "version": "1.0.0"}).encode()
    with tarfile.open(path, "w:gz") as archive:
        for name, contents in [("package.json", manifest), *sources(files)]:
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(contents)
            archive.addfile(entry, io.BytesIO(contents))
