# Sourced after setup.sh: a real Windows CPython, which runs this checkout's framescope under Wine.
# WINDOWS_PYTHON picks its version. WINDOWS_CACHE is a folder that several checkouts may share.
windows_version=${WINDOWS_PYTHON:-3.12}
windows_cache=$(realpath -m "${WINDOWS_CACHE:-.venv-windows}")
windows_home=$windows_cache/python$windows_version
windows_build=$PWD/build/windows/$windows_version
wine_packages=(wine wine64 gcc-mingw-w64-x86-64-win32 make xvfb "${gl_packages[@]}")

export WINEDEBUG=${WINEDEBUG:--all}
# numpy needs Microsoft's ucrtbase, which conda brings. winedbg would hold a crash in a dialog.
# Wine's XInput leaves a thread running when it is unloaded, which crashes pygame.quit().
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe,winealsa.drv='
WINEDLLOVERRIDES+=';xinput1_4,xinput1_3,xinput1_2,xinput1_1,xinputuap,xinput9_1_0='
# With the mount manager, each stat() is a round trip to its process, for the volume's number.
WINEDLLOVERRIDES+=';mountmgr.sys='
# Debian's `wine` is a script that complains when the 32-bit half is missing.
wine=$(PATH=/usr/lib/wine:$PATH command -v wine64 || echo /usr/lib/wine/wine64)

windows_path() { echo "Z:${1//\//\\}"; }

need_windows_interpreter() {
  [[ -f $windows_home/ready ]] && return
  echo "Installing Python $windows_version for Windows into $windows_home" >&2
  rm -rf "$windows_home"
  CONDA_OVERRIDE_WIN=10 conda_create "$windows_home" --platform win-64 "python=$windows_version"
  rm -rf "${windows_home:?}/lib" # pip, under a name that Windows cannot tell from Lib
  # Wine 8 lacks VariantToString and CopyFile2, and ends a process that calls either.
  rm -f "$windows_home/DLLs/_wmi.pyd"
  sed -i 's/hasattr(_winapi, "CopyFile2")/False/' "$windows_home/Lib/shutil.py"
  # Not PYTHONPATH, which tests replace.
  echo 'import os, sys; sys.path.append(os.environ["CHECKOUT_SITE"])' \
    >"$windows_home/Lib/site-packages/checkout.pth"
  touch "$windows_home/ready"
}

# By uv, since pip judges a requirement's markers by the system that pip runs on.
need_windows_libraries() {
  local name requirement stamp
  stamp=$windows_home/libraries-$({
    sed -n '/^dependencies/,/^\[project.scripts/p' pyproject.toml
    cat tests/other-versions.txt
  } | cksum | tr ' ' -)
  [[ -f $stamp ]] && return
  echo "Installing the tests' libraries for Windows" >&2
  need_tool uv
  local install=("$tools/uv/bin/uv" pip install --quiet --python "$(command -v "$python")"
    --python-platform windows --python-version "$windows_version")
  local more=(--extra dev)
  ((${windows_version#3.} < 14)) || more=("${tracer_test_libraries[@]}") # arcade's pymunk has no wheel
  "${install[@]}" --target "$windows_home/Lib/site-packages" -r pyproject.toml "${more[@]}"
  while read -r name requirement; do
    "${install[@]}" --no-deps --target "$windows_home/other-versions/$name" "$requirement"
  done <tests/other-versions.txt
  touch "$stamp"
}

# framescope.exe as pip makes it: pip's launcher, a #! line, and a zip file for Python to run.
need_windows_command() {
  [[ -f $windows_home/Scripts/framescope.exe ]] && return
  "$python" - "$windows_home" "$(windows_path "$windows_home/python.exe")" <<'PYTHON'
import io, pathlib, sys, zipfile
home = pathlib.Path(sys.argv[1])
pip = zipfile.ZipFile(next(home.glob("Lib/ensurepip/_bundled/pip-*.whl")))
command = home / "Scripts/framescope.exe"
command.parent.mkdir(exist_ok=True)
main = "import sys\nfrom framescope.cli import main\nif __name__ == '__main__': sys.exit(main())"
with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
    archive.writestr("__main__.py", main)
launcher = pip.read("pip/_vendor/distlib/t64.exe")
command.write_bytes(launcher + f'#!"{sys.argv[2]}"\n'.encode() + zipped.getvalue())
PYTHON
}

need_wine_prefix() {
  [[ -f $windows_cache/wine/ready ]] && return
  echo "Setting Wine up" >&2
  mkdir -p "$windows_cache/wine"
  WINEPREFIX=$windows_cache/wine DISPLAY='' "$wine" wineboot --init </dev/null &>/dev/null
  WINEPREFIX=$windows_cache/wine wineserver --wait
  touch "$windows_cache/wine/ready"
}

# Linking finds any private function that Python's DLL does not export.
need_windows_extension() {
  mkdir -p "$windows_build"
  make --silent --jobs 2 --file scripts/mingw.mk PYTHON_HOME="$windows_home" BUILD="$windows_build" >&2
}

# The package as a wheel would lay it out. The argument is the extension's file.
need_windows_package() {
  local state site=$windows_build/site
  state=$(find app assets profiler_core "$1" -type f -printf '%p %T@\n' | cksum)
  grep -qsxF "$state" "$site/state" && return
  rm -rf "$site"
  mkdir -p "$site/framescope.dist-info"
  cp -a app "$site/framescope"
  cp -a assets "$site/framescope/assets"
  cp -a profiler_core "$site/framescope/core"
  cp -a "$1" "$site/framescope/core/_native.pyd"
  sed -n 's/^name = "\(framescope\)"/Name: \1/p; s/^version = "\(.*\)"/Version: \1/p' pyproject.toml \
    >"$site/framescope.dist-info/METADATA"
  echo "$state" >"$site/state"
}

need_windows() {
  need_packages "${wine_packages[@]}" >&2
  mkdir -p "$windows_cache" "$windows_build"
  (
    flock 9
    need_windows_interpreter
    need_windows_libraries
    need_windows_command
    need_wine_prefix
  ) 9>"$windows_cache/lock"
  (
    flock 9
    [[ -n ${WINDOWS_EXTENSION:-} ]] || need_windows_extension
    need_windows_package "${WINDOWS_EXTENSION:-$windows_build/_native.pyd}"
  ) 9>"$windows_build/lock"
}
