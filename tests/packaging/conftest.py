"""Fresh virtual environments, and wheels built from a copy of the checkout."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def python(self):
        return self.folder / "bin" / "python"

    def run(self, *command, **settings):
        """Runs in a folder that is no checkout, and returns what was printed."""
        # These tests are about what is in a wheel, not its speed, so they build quickly.
        quick = {
            "METAL_KERNELS_CUDA_ARCHITECTURES": "none",
            "CMAKE_ARGS": "-DMETAL_KERNELS_CPU_FLAGS=-O0 -DCMAKE_CXX_FLAGS_RELEASE=-O0",
            "PYTHONPATH": "",
        }
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | quick | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, *requirements):
        self.run(sys.executable, "-m", "pip", "--python", self.python, "install", *requirements)


@pytest.fixture(scope="session")
def new_environment(tmp_path_factory):
    def make():
        folder = tmp_path_factory.mktemp("environment")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        return Environment(folder)

    return make


@pytest.fixture(scope="session")
def new_checkout(tmp_path_factory):
    """A repository with the working tree's files, committed or not."""

    def make():
        folder = tmp_path_factory.mktemp("checkout")
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(ROOT / name, folder / name)
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
            subprocess.run([*git, *arguments], check=True)
        return folder

    return make


@pytest.fixture(scope="session")
def wheel(new_checkout, new_environment):
    """Built from the sdist, in isolation. Its checkout is gone."""
    checkout, environment = new_checkout(), new_environment()
    environment.run(sys.executable, "-m", "build", "--outdir", "dist", checkout)
    shutil.rmtree(checkout)
    (built,) = (environment.folder / "dist").glob("*.whl")
    return built
