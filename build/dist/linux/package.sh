# shellcheck shell=sh
# The .deb and the tarball. This is part of dist.sh, and uses its variables.

echo "dist: packing the tarball"
tree=$work/$name
install -D -t "$tree/bin" "$work/airlock" "$work/airlock-desktop"
add() { install -D -m 644 /dev/stdin "$tree/share/$1"; }
completion() { "$work/airlock" completion "$1" >"$work/completion" && add "$2" <"$work/completion"; }
add applications/airlock.desktop <build/dist/linux/airlock.desktop
add icons/hicolor/scalable/apps/airlock.svg <build/appicon.svg
completion bash bash-completion/completions/airlock
completion zsh zsh/vendor-completions/_airlock
completion fish fish/vendor_completions.d/airlock.fish
install -D -m 644 -t "$tree/share/doc/airlock" README.md CHANGELOG.md
install -D -m 644 -t "$tree/share/doc/airlock/docs" docs/*.md docs/*.png docs/*.yaml docs/*.json
notices linux >"$tree/share/doc/airlock/copyright"

package=$work/debian/airlock
mkdir -p "$package/DEBIAN"
cp -R "$tree" "$package/usr"

# The tarball is for ~/.local.
sed 's|/usr/bin/|%h/.local/bin/|' build/dist/linux/airlock.service | add systemd/user/airlock.service
# It lists no folders, since tar would give their modes to the user's own.
(cd "$work" && find "$name" -type f | sort | tar --owner=0 --group=0 -czf "$out/${name}_linux_$arch.tar.gz" -T -)

echo "dist: packing the .deb"
install -D -m 644 -t "$package/usr/lib/systemd/user" build/dist/linux/airlock.service
cp build/dist/linux/control "$work/debian/"
# To Debian, a tilde is what makes a version come before the release.
debian_version=$(echo "$version" | tr - '~')
cat >"$work/debian/changelog" <<END
airlock ($debian_version) unstable; urgency=medium

  * See CHANGELOG.md.

 -- $(sed -n 's/^Maintainer: //p' build/dist/linux/control)  $(date -R)
END
gzip -9n <"$work/debian/changelog" >"$package/usr/share/doc/airlock/changelog.gz"
(
	cd "$work"
	dpkg-shlibdeps "$package/usr/bin/airlock-desktop"
	dpkg-gencontrol -P"$package"
	cd "$package"
	find usr -type f -exec md5sum {} + >DEBIAN/md5sums
)
dpkg-deb --root-owner-group -Zgzip --build "$package" "$out/${name}_linux_$arch.deb"
