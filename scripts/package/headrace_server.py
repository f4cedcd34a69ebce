"""The prebuilt server of Headrace. It lies beside the client, so that its command starts without importing NumPy."""

import os
import sys
from pathlib import Path


def main() -> None:
    command = Path(__file__).with_name("bin") / "headrace"
    os.execv(command, [str(command), *sys.argv[1:]])
