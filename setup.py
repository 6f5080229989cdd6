"""Finds the packages and the C files, so that a new one cannot be left out of the wheel."""

from pathlib import Path

from setuptools import Extension, find_packages, setup

from build_backend.zig import BuildExtension

# Games have their own `app` and `assets`, so everything installs under one name.
FOLDERS = {"framescope": "app", "framescope.assets": "assets", "framescope.core": "profiler_core"}
NATIVE = Path("profiler_core/native")


def packages() -> list[str]:
    inner = [f"{top}.{name}" for top, folder in FOLDERS.items() for name in find_packages(folder)]
    return [*FOLDERS, *inner]


def native_files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in NATIVE.rglob(pattern))


recorder = Extension(
    "framescope.core._native",
    sources=native_files("*.c"),
    depends=native_files("*.h"),
    include_dirs=[NATIVE.as_posix()],
    optional=True,  # without it the Python recorder serves
)
if __name__ == "__main__":
    setup(
        packages=packages(),
        package_dir=FOLDERS,
        ext_modules=[recorder],
        cmdclass={"build_ext": BuildExtension},
    )
