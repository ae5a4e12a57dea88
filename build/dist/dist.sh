#!/bin/sh
# Builds everything that is released into build/packages. Run it as: make dist
set -eu
umask 022
cd "$(dirname "$0")/../.."

out=$PWD/build/packages
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
rm -rf "$out"
mkdir "$out"

system=$(go env GOHOSTOS)
arch=$(go env GOHOSTARCH)

# Only the linker's flags differ from those of `make test`, so its compiled code is reused.
compile() {
	echo "dist: compiling $1/$2 ${3##*/}"
	GOOS=$1 GOARCH=$2 go build "$STAMP" -tags "${tags-}" -ldflags "-s -w ${link-}" -o "$3" "${4-.}"
}
headless() (export CGO_ENABLED=0 && compile "$@")
desktop() (
	tags=$DESKTOP_TAGS
	export CGO_ENABLED=1
	[ "$1" != windows ] || { CGO_ENABLED=0 link='-H windowsgui'; }
	compile "$@"
)

# Prints the licences of the modules in both programs, which must go where they go.
notices() {
	echo "Airlock includes these Go modules."
	GOOS=$1 go list -deps -tags "$DESKTOP_TAGS" -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' . >"$work/modules"
	sort -u "$work/modules" | while read -r module dir; do
		printf '\n==== %s\n\n' "$module"
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
	done
}

headless "$system" "$arch" "$work/airlock"
desktop "$system" "$arch" "$work/airlock-desktop"
version=$("$work/airlock" version | awk 'NR == 1 { print ($2 ~ /^v/ ? substr($2, 2) : "0.0.0") }')
name=airlock_$version

for target in $TARGETS; do
	os=${target%/*} cpu=${target#*/}
	headless "$os" "$cpu" "$out/${name}_${os}_$cpu$(GOOS=$os go env GOEXE)"
done

if [ "$system" = darwin ]; then
	build/darwin/bundle.sh "$work"
	ditto -c -k --keepParent "$work/Airlock.app" "$out/${name}_darwin_$arch.app.zip"
else
	. build/dist/linux/package.sh
	. build/dist/windows/package.sh
fi

cd "$out"
shasum -a 256 airlock_* >SHA256SUMS
ls -l "$out"
