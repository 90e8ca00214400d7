"""Install the wheel, the source distribution and the git repository, and run the demo from each.

    python tools/check_installs.py python3.11 python3.13

The installed package is made read-only first. Root can write anyway, so run this as another user.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def set_writable(package, writable):
    for folder in (package, *filter(Path.is_dir, package.rglob("*"))):
        folder.chmod(0o755 if writable else 0o555)


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", ROOT)
    sources = [*sorted((scratch / "dist").iterdir()), f"git+{ROOT.as_uri()}"]
    for number, python in enumerate(sys.argv[1:] or [sys.executable]):
        home = scratch / str(number)
        run(python, "-m", "venv", home)
        programs = home / ("Scripts" if sys.platform == "win32" else "bin")
        for source in sources:
            run(programs / "pip", "install", "-q", source)
            [package] = home.rglob("site-packages/gaugewise")
            set_writable(package, False)
            started = time.perf_counter()
            said = run(programs / "gaugewise", "demo", cwd=scratch)
            seconds = time.perf_counter() - started
            print(f"{python}, {Path(str(source)).name}: {seconds:.0f} s. {said.splitlines()[0]}")
            set_writable(package, True)
            run(programs / "pip", "uninstall", "-qy", "gaugewise")
