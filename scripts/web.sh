# shellcheck shell=bash
# The web app's packages, checks and browser. Sourced by ./dev, which sets $root.

: "${root:?}"

# Runs a tool of web/package.json in web/.
web_tool() (
  cd "$root/web" || exit
  "node_modules/.bin/$1" "${@:2}"
)

# Installs the packages when the lock file has changed. A node_modules that is a link is someone else's to keep current.
use_web_packages() {
  local modules=$root/web/node_modules wanted
  if [[ -L $modules ]]; then return; fi
  wanted=$(sha256sum <"$root/web/package-lock.json")
  if [[ -f $modules/.installed && $(<"$modules/.installed") == "$wanted" ]]; then return; fi
  say "Installing the web app's packages"
  npm ci --prefix "$root/web" --prefer-offline --loglevel=error >&2
  echo "$wanted" >"$modules/.installed"
}

# Sets PENSTOCK_CHROMIUM, unless it is set already.
use_chromium() {
  local as_root=()
  PENSTOCK_CHROMIUM=${PENSTOCK_CHROMIUM:-$(type -P chromium chromium-browser google-chrome | head -n 1 || true)}
  if [[ -z $PENSTOCK_CHROMIUM ]]; then
    if ((EUID != 0)); then as_root=(sudo --non-interactive); fi
    say "Installing Chromium"
    {
      "${as_root[@]}" apt-get -qq update &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium
    } >/dev/null ||
      die "this needs Chromium: install it (sudo apt-get install chromium), or set PENSTOCK_CHROMIUM to its path"
    PENSTOCK_CHROMIUM=$(type -P chromium)
  fi
  export PENSTOCK_CHROMIUM
}
