# shellcheck shell=sh
# The Windows installer. This is part of dist.sh, and uses its variables.

files=$work/windows
mkdir "$files"
headless windows amd64 "$files/airlock.exe"
desktop windows amd64 "$work/bare.exe"
headless windows amd64 "$files/userpath.exe" ./build/dist/windows/userpath
go run ./build/dist/windows/resources "$version" build/appicon.png "$work/bare.exe" "$files"
notices windows >"$files/notices.txt"

echo "dist: packing the Windows installer"
makensis -V2 -WX -DVERSION="$version" -DFILES="$files" -DOUT="$out/${name}_windows_amd64_setup.exe" build/dist/windows/installer.nsi
