#!/bin/sh
# Installs whichever of the named needs are missing, and says so.
# Usage: build/setup.sh compiler|desktop|lint|node|modules|examples|browser|redis|bus|xvfb|dist|installs...
set -eu
cd "$(dirname "$0")/.."

LINT_VERSION=2.15.0
tools=$PWD/build/tools

say() { echo "setup: $*" >&2; }
fail() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		fail "there is no sudo here, so run this as root and try again: $*"
	fi
}

# Other systems name their packages differently, and are left to their owners.
debian() {
	have apt-get || return 0
	missing=
	for package; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	say "installing$missing"
	as_root apt-get update -q || say "apt-get update failed; trying with the package lists at hand"
	# shellcheck disable=SC2086 # one word a package
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
}

need_compiler() {
	debian gcc libc6-dev
	have cc || fail "install a C compiler (on a Mac: xcode-select --install)"
}

need_desktop() {
	need_compiler
	[ "$(uname -s)" = Linux ] || return 0
	debian pkg-config libgtk-3-dev libwebkit2gtk-4.1-dev
	pkg-config --exists gtk+-3.0 webkit2gtk-4.1 || fail "install pkg-config and the development files of GTK 3 and WebKitGTK 4.1"
}

need_lint() {
	[ "$("$tools/golangci-lint" version --short 2>/dev/null)" != $LINT_VERSION ] || return 0
	say "installing golangci-lint $LINT_VERSION in build/tools"
	GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$LINT_VERSION"
}

# The version is the "engines" of frontend/package.json.
need_node() {
	have node || debian nodejs
	have npm || debian npm
	have npm && node -e '
		const [major, minor] = process.versions.node.split(".").map(Number);
		process.exit(major > 18 || (major === 18 && minor >= 18) ? 0 : 1);' ||
		fail "install Node.js 18.18 or later, with npm"
}

# npm ci writes its own copy of the lock file last.
npm_packages() {
	installed=$1/node_modules/.package-lock.json
	[ ! -f "$installed" ] || [ -n "$(find "$1/package-lock.json" -newer "$installed")" ] || return 0
	say "installing the packages of $1"
	(cd "$1" && npm ci --no-audit --no-fund)
}

need_modules() {
	npm_packages frontend
}

need_examples() {
	npm_packages docs/examples
	debian python3 black flake8 mypy
	have black && have flake8 && have mypy || fail "install Python 3.9 or later, with black, flake8 and mypy"
}

need_browser() {
	have chromium || debian chromium
	debian fonts-dejavu-core
}

# Debian's package also starts a server as a service; the tests start their own.
need_redis() {
	have redis-server || debian redis-server
	have redis-server || fail "install redis-server"
}

need_bus() {
	debian dbus
}

need_xvfb() {
	need_bus
	debian xvfb xdotool xclip libglib2.0-bin dunst openbox xfce4-panel gnome-keyring imagemagick fonts-dejavu-core
}

need_dist() {
	[ "$(uname -s)" = Linux ] || return 0
	debian dpkg-dev nsis
	have dpkg-shlibdeps && have makensis || fail "the .deb and the Windows installer need dpkg-dev and NSIS, as on Debian"
}

need_installs() {
	have apt-get || fail "the installs are tested on Debian"
	debian debootstrap git
}

for need; do
	"need_$need"
done
