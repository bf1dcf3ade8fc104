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

    def run(self, *command, succeeds=True, **settings):
        """Runs in a folder that is no checkout, and returns what was printed."""
        # These tests are about what is in a wheel, not its speed, so they build quickly.
        quick = {
            "METAL_KERNELS_CUDA_ARCHITECTURES": "none",
            "CMAKE_ARGS": "-DMETAL_KERNELS_CPU_FLAGS=-O0 -DCMAKE_CXX_FLAGS_RELEASE=-O0",
            "PYTHONPATH": "",
            "XDG_DATA_HOME": str(self.folder / "data"),
            # cmake and ninja may be installed in an environment that is not activated.
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        }
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | quick | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout if succeeds else done.stdout + done.stderr

    def metal_kernels(self, *arguments):
        return self.run(self.folder / "bin" / "metal-kernels", *arguments)

    def configure(self, source, build, *options, succeeds=True):
        """As a project that does not use scikit-build-core would."""
        package = f"-Dmetal_kernels_DIR={self.metal_kernels('--cmake-dir').strip()}"
        options = [package, f"-DPython_EXECUTABLE={sys.executable}", *options]
        return self.run("cmake", "-S", source, "-B", build, *options, succeeds=succeeds)

    def build(self, build, succeeds=True):
        return self.run("cmake", "--build", build, "--parallel", "2", succeeds=succeeds)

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


@pytest.fixture(scope="session")
def author(wheel, new_environment):
    """Where someone who ships kernels has installed our wheel."""
    environment = new_environment()
    environment.install(wheel, "scikit-build-core", "pytest", "ml_dtypes", "pyinstaller")
    return environment


@pytest.fixture(scope="session")
def write_project(tmp_path_factory):
    """Writes files, and a CMakeLists.txt that ends in `calls`, in a folder with a space."""

    def write(calls, files):
        folder = tmp_path_factory.mktemp("project") / "my kernels"
        start = (
            "cmake_minimum_required(VERSION 3.21)\nproject(mine LANGUAGES CXX)\n"
            "find_package(metal_kernels 0.1 CONFIG REQUIRED)\n"
        )
        for name, text in {"CMakeLists.txt": start + calls, **files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    return write
