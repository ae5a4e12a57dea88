#!/bin/sh
# Puts both binaries in build/bin/Airlock.app and signs it ad hoc: macOS gives
# notifications only to a signed bundle.
set -eu
cd "$(dirname "$0")/.."

app=bin/Airlock.app
rm -rf $app
mkdir -p $app/Contents/MacOS $app/Contents/Resources
# The app's executable cannot be called Airlock: on a Mac that is the same file as airlock.
cp bin/airlock bin/airlock-desktop $app/Contents/MacOS/
cp darwin/Info.plist $app/Contents/

icons=bin/iconfile.iconset
mkdir -p $icons
for size in 16 32 128 256 512; do
	sips -z $size $size appicon.png --out $icons/icon_${size}x$size.png >/dev/null
	sips -z $((size * 2)) $((size * 2)) appicon.png --out $icons/icon_${size}x$size@2x.png >/dev/null
done
iconutil --convert icns --output $app/Contents/Resources/iconfile.icns $icons
rm -r $icons

codesign --force --sign - $app/Contents/MacOS/airlock
codesign --force --sign - $app
