"""Packs class folders into WebDataset shards, each with the index file that DALI wants, and prints their paths as JSON.

Usage: python write_tars.py CLASS_FOLDERS SHARD_FOLDER SAMPLES_IN_A_SHARD
"""

import io
import json
import sys
import tarfile
from pathlib import Path


def write_shard(shard: Path, photos: list[Path]) -> None:
    index = [f"v1.2 {len(photos)}"]
    with tarfile.open(shard, "w", format=tarfile.USTAR_FORMAT) as archive:
        for photo in photos:
            entries = []
            for extension, data in (("jpg", photo.read_bytes()), ("cls", photo.parent.name.encode())):
                member = tarfile.TarInfo(f"{photo.stem}.{extension}")
                member.size = len(data)
                entries.append(f"{extension} {archive.offset + tarfile.BLOCKSIZE} {member.size} {member.name}")
                archive.addfile(member, io.BytesIO(data))
            index.append(" ".join(entries))
    shard.with_suffix(".idx").write_text("\n".join(index) + "\n")


def main() -> None:
    photos, folder, size = sorted(Path(sys.argv[1]).glob("*/*.jpg")), Path(sys.argv[2]), int(sys.argv[3])
    folder.mkdir()
    shards = {folder / f"{first:08}.tar": photos[first : first + size] for first in range(0, len(photos), size)}
    for shard, members in shards.items():
        write_shard(shard, members)
    indexes = [str(shard.with_suffix(".idx")) for shard in shards]
    print(json.dumps({"paths": [str(shard) for shard in shards], "index_paths": indexes}))


if __name__ == "__main__":
    main()
