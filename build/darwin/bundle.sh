#!/bin/sh
# Puts the two binaries of a folder in Airlock.app beside them, and signs it ad
# hoc: macOS gives notifications only to a signed bundle.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"

app=Airlock.app
rm -rf $app
mkdir -p $app/Contents/MacOS $app/Contents/Resources
# The app's executable cannot be called Airlock: on a Mac that is the same file as airlock.
cp airlock airlock-desktop $app/Contents/MacOS/
cp "$here/Info.plist" $app/Contents/
# A bundle's version is three numbers and nothing else.
version=$(./airlock version | sed -n '1s/^airlock *v\([0-9.]*\).*/\1/p')
for key in CFBundleVersion CFBundleShortVersionString; do
	plutil -insert $key -string "${version:-0.0.0}" $app/Contents/Info.plist
done

icons=iconfile.iconset
mkdir -p $icons
for size in 16 32 128 256 512; do
	sips -z $size $size "$here/../appicon.png" --out $icons/icon_${size}x$size.png >/dev/null
	sips -z $((size * 2)) $((size * 2)) "$here/../appicon.png" --out $icons/icon_${size}x$size@2x.png >/dev/null
done
iconutil --convert icns --output $app/Contents/Resources/iconfile.icns $icons
rm -r $icons

codesign --force --sign - $app/Contents/MacOS/airlock
codesign --force --sign - $app
