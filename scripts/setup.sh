# Sourced by the other scripts, from the root of the checkout.
# PYTHON picks the interpreter (3.11 or later), and VENV the folder of the virtual environment.
python=${PYTHON:-python3}
venv=${VENV:-.venv}
tools=${TOOLS:-$PWD/.venv-tools} # programs from conda-forge

# The tests start hundreds of games. Without a cache, each would compile its libraries again.
cache_bytecode() {
  unset PYTHONDONTWRITEBYTECODE
  PYTHONPYCACHEPREFIX=$(realpath "$venv")/bytecode
  export PYTHONPYCACHEPREFIX
}

gl_packages=(libgl1 libgl1-mesa-dri libglx-mesa0 libxcursor1 libxext6 libxi6 libxinerama1 libxrandr2)
test_packages=("${gl_packages[@]}" xvfb xdotool libegl1 libgles2 libglu1-mesa libglut3.12
  libfontconfig1 fonts-dejavu-core fonts-wqy-microhei libvulkan1 mesa-vulkan-drivers openbox weston chromium
  libdbus-1-3 libglib2.0-0 libxkbcommon-x11-0 libxcb-{cursor0,icccm4,keysyms1,shape0})
tracer_test_libraries=(coverage gevent hypothesis pillow pygame-ce pytest pytest-timeout pytest-xdist)

# Debian's packages. Elsewhere their names differ, so they are left to the user.
need_packages() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=() wanted=("$@" gcc libc6-dev)
  case $(command -v "$python" || echo /usr/bin/) in
    /usr/bin/* | /bin/*) wanted+=(python3 python3-dev python3-venv) ;;
  esac
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *" installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID)); then
    echo "Missing system packages. Run: sudo apt-get install ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes the environment in the first argument from conda-forge. The others go to micromamba.
conda_create() {
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to fetch ${*: -1} from conda-forge." >&2
    exit 1
  fi
  local said # with --quiet, it would not say why it failed
  if ! said=$(micromamba create --yes --override-channels --channel conda-forge --prefix "$@" 2>&1); then
    echo "$said" >&2
    exit 1
  fi
}

# Afterwards the program is $tools/NAME/bin/NAME.
need_tool() {
  [[ -x $tools/$1/bin/$1 ]] || conda_create "$tools/$1" "$1"
}

# What a build needs, into a new folder. A build in the checkout would disturb the editable install.
copy_source() {
  mkdir "$1"
  cp -r app assets build_backend profiler_core LICENSE MANIFEST.in README.md pyproject.toml setup.py "$1"
  find "$1" \( -name '*.so' -o -name '*.pyd' \) -delete
}

# Other releases of the game libraries, which cannot share a folder with the newest.
need_other_versions() {
  local name requirement
  while read -r name requirement; do
    [[ -f $venv/other-versions/$name/$requirement ]] && continue
    mkdir -p "$venv/other-versions/$name"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --upgrade \
      --target "$venv/other-versions/$name" "$requirement"
    touch "$venv/other-versions/$name/$requirement"
  done <tests/other-versions.txt
}

# A strict editable install links each file, so a new file or changed C needs another.
# The argument is the extras, such as "[dev]".
need_venv() {
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "framescope needs Python 3.11 or later. Set PYTHON to one." >&2
    exit 1
  fi
  [[ -x $venv/bin/pip ]] || "$python" -m venv "$venv"
  local state stamp=$venv/installed
  state=$({
    pwd
    find app assets profiler_core -type f -not -name '*.pyc' -not -name '*.so' | sort
    find pyproject.toml setup.py build_backend/*.py profiler_core/native -type f -exec cat {} +
  } | cksum)
  if [[ ! -d build ]] || ! grep -qsF "$state $1" "$stamp"; then
    echo "Installing framescope$1 into $venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --editable ".$1" \
      --config-settings editable_mode=strict
    echo "$state $1" >"$stamp"
  fi
}
