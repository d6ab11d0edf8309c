"""`nilm-effects fetch`: a public data set, from its archives to a folder that a study reads."""

import hashlib
import sys
from pathlib import Path
from urllib.parse import urlsplit

from nilm_effects.config import Source
from nilm_effects.datasets import format_of
from nilm_effects.datasets.archives import unpack
from nilm_effects.datasets.download import download
from nilm_effects.datasets.load import sha256
from nilm_effects.errors import UserError, suggest
from nilm_effects.files import whole
from nilm_effects.names import key, slug

# This is where NILMTK's converter points. It has never been tried, and no checksum is known.
ADDRESSES = {"refit": ["https://pureportal.strath.ac.uk/files/62090184/CLEAN_REFIT_081116.7z"]}
PUBLISHED_AS = {
    "refit": "doi:10.1038/sdata.2016.122",
    "enertalk": "figshare collection 4502780",
    "ukdale": "doi:10.1038/sdata.2015.7",
    "redd": "Kolter and Johnson, SustKDD 2011",
    "ideal": "doi:10.7488/ds/2836",
}


def fetch(
    name: str, archives: list[Path], urls: list[str], digests: list[str], out: Path | None
) -> str:
    """Returns what is now where."""
    if (name := key(name)) not in PUBLISHED_AS:
        raise UserError(f"there is no data set '{name}' to fetch. {suggest(name, PUBLISHED_AS)}")
    out = out or Path("data", name)
    if out.exists() and (not out.is_dir() or any(out.iterdir()) or out.samefile(".")):
        raise UserError(f"{out}: this exists already. Remove it, or choose another --out.")
    if not (archives or (urls := urls or ADDRESSES.get(name, []))):
        raise UserError(
            f"no address is known for {name}. Find it from {PUBLISHED_AS[name]}, and give each "
            "archive as --url, or as --archive once you have it."
        )
    if digests and len(digests) != len(archives) + len(urls):
        raise UserError("options: give one --sha256 for each --archive and then each --url.")

    downloads = {_place(url, out): url for url in urls}
    for path, url in downloads.items():
        if not path.exists():
            print(f"Downloading {url}", file=sys.stderr)
            download(url, path)
    with whole(out) as scratch:
        for number, archive in enumerate([*archives, *downloads]):
            try:
                _check(archive, digests[number] if digests else None)
                unpack(archive, scratch)
            except UserError as error:
                if archive in downloads:
                    raise UserError(f"{error} Delete that file to download it afresh.") from None
                raise
        try:
            source = Source(format=name, path=scratch)
            houses = format_of(source).houses(source)
        except UserError as error:
            cause = str(error).replace(f"{scratch}: ", "")
            raise UserError(f"{archive}: this does not hold {name}: {cause}") from None
    kept = "".join(f" The download, {path}, is no longer needed." for path in downloads)
    return f"{out} has {len(houses)} of {name}'s houses.{kept}"


def _place(url: str, out: Path) -> Path:
    stem = slug(Path(urlsplit(url).path).name.lower() or "archive")
    return out.with_name(f"{hashlib.sha256(url.encode()).hexdigest()[:8]}-{stem}")


def _check(archive: Path, wanted: str | None) -> None:
    found = sha256(archive) if archive.is_file() else wanted
    if wanted and found != wanted.strip().lower():
        raise UserError(f"{archive}: its SHA-256 is {found}, not {wanted}, so it is another file.")
    if found and not wanted:
        print(f"{archive} has SHA-256 {found}. No sum was given to check it by.", file=sys.stderr)
