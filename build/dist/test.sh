#!/bin/sh
# Installs Airlock in each named way on a new Debian, and does the main job there
# as an ordinary user. It needs root, for chroot. Run it as: make test-dist
# Usage: build/dist/test.sh [deb] [tarball] [go] [windows]
set -eu
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
trap '$sudo rm -rf "$work"' EXIT
# Set ROOTS to keep the new systems from one run to the next.
roots=${ROOTS:-$work}
packages=$PWD/build/packages
module=$(go list -m)
commit=$(git rev-parse HEAD | cut -c-12)
arch=$(go env GOHOSTARCH)
export CGO_ENABLED=0

# inside FLAGS COMMAND runs a command in the new system; none of its processes outlive it.
inside() {
	flags=$1 && shift
	$sudo unshare "$flags" --pid --fork --root "$root" --mount-proc \
		env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}
as_root() { inside --mount "$@"; }
apt_install() { as_root apt-get install -o Dpkg::Use-Pty=0 -qqy --no-install-recommends "$@" >/dev/null; }
# The user has only a loopback network.
as_user() { inside --net sh -c 'ip link set lo up && su - user -c "set -eu; $0"' "$1"; }

# new_system SUITE PACKAGE... makes $root a minimal Debian, with the packages in /packages.
new_system() {
	suite=$1 && shift
	root=$roots/$suite
	[ -d "$root" ] || $sudo debootstrap --variant=minbase "$suite" "$root" >/dev/null
	$sudo mkdir -p "$root/home/user"
	as_root id user >/dev/null 2>&1 || as_root useradd user
	apt_install iproute2 "$@"
	$sudo rm -rf "$work/root"
	$sudo cp -a "$root" "$work/root"
	root=$work/root
	as_root chown user: /home/user
	$sudo cp -R /etc/skel/.profile "$root/home/user/"
	$sudo cp -R "$packages" "$root/packages"
	as_user 'cd /packages && sha256sum --quiet -c SHA256SUMS'
}

new_linux() {
	new_system bookworm
	go test -c -tags dist -o "$work/job" ./build/dist
	$sudo cp "$work/job" "$root/"
}
job="/job -test.v -test.timeout 10m -commit $commit"
verify_service='XDG_RUNTIME_DIR=~ systemd-analyze --user verify airlock.service'

test_deb() {
	new_linux
	apt_install /packages/"$(basename "$packages"/*.deb)"
	as_user "airlock-desktop version && $job && airlock init"
	apt_install xvfb xauth desktop-file-utils systemd
	as_user "xvfb-run $job -gate airlock-desktop"
	as_user 'desktop-file-validate /usr/share/applications/airlock.desktop'
	as_user "$verify_service"
	as_root apt-get purge -o Dpkg::Use-Pty=0 -qqy airlock >/dev/null
	as_user 'test ! -e /usr/bin/airlock && test -s ~/.config/airlock/airlock.yaml'
}

test_tarball() {
	new_linux
	as_user "mkdir ~/.local && tar -xf /packages/*_linux_$arch.tar.gz -C ~/.local --strip-components 1"
	as_user "$job"
	apt_install systemd
	as_user "$verify_service"
}

test_go() {
	new_linux
	git config --file "$work/gitconfig" "url.file://$PWD.insteadOf" "https://$module"
	(cd "$work" && GIT_CONFIG_GLOBAL=$work/gitconfig GOPRIVATE=$module GOBIN=$work/bin CGO_ENABLED='' go install "$module@$commit")
	$sudo cp "$work/bin/airlock" "$root/usr/local/bin/"
	as_user "$job"
}

# Go's programs need a newer Wine than Debian 12's.
test_windows() {
	new_system trixie wine wine64
	# Wine has no Unix sockets, so the job gets an airlock.exe with TCP in their place.
	sed 's/net.Listen("unix", path)/listenTCP(path)/; s/new(net.Dialer).DialContext(ctx, "unix", path)/dialTCP(ctx, path)/' app/home/socket.go >"$work/socket.go"
	printf '{"Replace": {"app/home/socket.go": "%s", "app/home/tcp.go": "build/dist/testdata/tcp.go"}}' "$work/socket.go" >"$work/overlay.json"
	(
		export GOOS=windows GOARCH=amd64
		go build -overlay "$work/overlay.json" "$STAMP" -ldflags '-s -w' -o "$work/airlock.exe" .
		go test -overlay "$work/overlay.json" -c -vet=off -tags dist -o "$work/job.exe" ./build/dist
	)
	$sudo cp "$work/airlock.exe" "$work/job.exe" build/dist/windows/test.sh "$root/"
	as_user "sh /test.sh $commit"
}

[ $# != 0 ] || set -- deb tarball go windows
for way; do
	echo "==== $way"
	"test_$way"
done
