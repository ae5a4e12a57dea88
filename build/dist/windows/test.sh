#!/bin/sh
# Installs, uses, upgrades and removes Airlock under Wine. ../test.sh runs it, with the commit.
set -eux
export XDG_RUNTIME_DIR=~ WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
profile=~/.wine/drive_c/users/user
installed=$profile/AppData/Local/Programs/Airlock
shortcut="$profile/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Airlock.lnk"
folder='C:\users\user\AppData\Local\Programs\Airlock'
run_key='HKCU\Software\Microsoft\Windows\CurrentVersion\Run'

value() { wine reg query "$1" /v "$2" | tr -d '\r' | sed -n 's/.*REG_[A-Z_]*  *//p'; }
setup() { wine /packages/*_setup.exe /S; }
# With _?= it runs in place, and so can be waited for, but cannot remove itself.
uninstall() { wine "$installed/uninstall.exe" /S "_?=$folder"; }

setup
test -f "$shortcut"
wine "$installed/airlock-desktop.exe" version | grep "$1"
wineserver -w # the next one reads the new PATH
wine cmd /c 'airlock version && airlock init && airlock check' | grep 'Agents: claude-code'

mv "$installed/airlock.exe" released.exe
cp /airlock.exe "$installed/"
wine /job.exe -test.v -test.timeout 10m -commit "$1"

# A PATH longer than NSIS's strings must come through whole. It is set late, since Wine finds no program by it.
path=$(seq -f '%%USERPROFILE%%\tool%g' -s ';' 100)
wine reg add 'HKCU\Environment' /v Path /t REG_EXPAND_SZ /d "$path" /f

# While the gate runs, an upgrade works and a removal is refused.
wine "$installed/airlock.exe" serve >gate.log 2>&1 &
timeout 120 sh -c 'until grep -q "the gate is up" gate.log; do sleep 1; done'
uninstall && exit 1
test -f "$installed/airlock-desktop.exe"
setup
cmp "$installed/airlock.exe" released.exe
test "$(value 'HKCU\Environment' Path)" = "$path;$folder"
wine reg add "$run_key" /v airlock-1 /d "$folder\\airlock-desktop.exe --hidden" /f
wine reg add "$run_key" /v other /d other.exe /f
wineserver -k
wineserver -w

uninstall
test "$(ls "$installed")" = uninstall.exe
test ! -e "$shortcut"
test "$(value 'HKCU\Environment' Path)" = "$path"
test "$(value "$run_key" airlock-1),$(value "$run_key" other)" = ,other.exe
test -s "$profile/AppData/Roaming/airlock/airlock.yaml"
