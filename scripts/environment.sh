# shellcheck shell=bash
# Installs and enters the environment of environment.yml. Sourced by ./dev, which sets $root.

: "${root:?}"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/penstock

micromamba_release=2.9.0-0
# The release is bin/micromamba of the conda-forge package with the same version and build number.
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
micromamba_url=https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_release/micromamba-linux-64

say() { printf '==> %s\n' "$1" >&2; }

# die MESSAGE [STATUS]
die() {
  printf 'dev: %s\n' "$1" >&2
  exit "${2:-1}"
}

# locked NAME CMD... runs a command or function while holding a lock that every checkout shares.
locked() (
  exec 9>"$cache/$1.lock"
  flock --nonblock 9 || { say "Waiting for another ./dev to release the $1 lock"; flock 9; }
  "${@:2}"
)

# Builds, clang-tidy and benchmarks each use every core, so they take turns.
exclusive() { locked build "$@"; }

fetch_micromamba() {
  local target=$1
  say "Fetching micromamba $micromamba_release"
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$target.partial" "$micromamba_url"
  else
    wget --no-verbose --output-document "$target.partial" "$micromamba_url"
  fi || die "could not fetch $micromamba_url; put micromamba, mamba or conda on PATH instead"
  if [[ $(sha256sum <"$target.partial") != "$micromamba_sha256  -" ]]; then
    rm "$target.partial"
    die "$micromamba_url does not have the expected SHA-256, $micromamba_sha256"
  fi
  chmod +x "$target.partial"
  mv "$target.partial" "$target"
}

# install_environment PREFIX WHAT PACKAGE...
# A conda environment cannot be moved, so it is built in place and marked complete last.
install_environment() {
  local prefix=$1 installer
  if [[ -f $prefix/.complete ]]; then return; fi
  [[ $(uname -sm) == "Linux x86_64" ]] || die "the environment is pinned for Linux on x86-64, not $(uname -sm)"
  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    installer=$cache/micromamba-$micromamba_release
    [[ -x $installer ]] || fetch_micromamba "$installer"
  fi

  say "Installing $2 into $prefix, once"
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=$cache/mamba CONDA_PKGS_DIRS=$cache/packages CONDA_REGISTER_ENVS=false \
    "$installer" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:3}" >&2
  touch "$prefix/.complete"
}

enter_environment() {
  local prefix packages
  prefix=$cache/env-$(sha256sum <"$root/environment.yml" | cut -c1-12)
  mkdir -p "$cache"
  # The three installers read an environment file each in its own way, but agree on a list of packages.
  mapfile -t packages < <(sed -n 's/^  - \([^ ]*\).*/\1/p' "$root/environment.yml")
  [[ -f $prefix/.complete ]] ||
    locked install install_environment "$prefix" "the compiler, tools and libraries (3 GB)" "${packages[@]}"

  # The presets alone decide the flags; another active environment must not add its own.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH PYTHONHOME PYTHONPATH
  export PENSTOCK_DEV_CACHE=$cache CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH
  export CC=$prefix/bin/gcc CXX=$prefix/bin/g++
  export CMAKE_PREFIX_PATH=$prefix PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  export PYTHONNOUSERSITE=1

  # Paths are hashed relative to the checkout, so that clones and worktrees share compiled objects.
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros
}
