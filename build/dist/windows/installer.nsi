; Installs Airlock for one user, without elevation. Needs VERSION, FILES and OUT.
Target amd64-unicode
!include LogicLib.nsh
!include MUI2.nsh
!include StrFunc.nsh
!include WinMessages.nsh
${Using:StrFunc} UnStrStr

Name Airlock
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\Airlock"
RequestExecutionLevel user
ManifestDPIAware true

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Airlock"
!define RUN_KEY "Software\Microsoft\Windows\CurrentVersion\Run"

!define MUI_ICON "${FILES}/airlock.ico"
!define MUI_UNICON "${FILES}/airlock.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\airlock-desktop.exe"
!define MUI_FINISHPAGE_TEXT "In a new terminal, gate a coding agent with:$\r$\n$\r$\nairlock connect claude-code"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "First run 'airlock disconnect' for each client that you connected. Your config and audit log are kept."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be overwritten, but it can be renamed.
!macro Replace name
	GetTempFileName $0 "$INSTDIR"
	Delete $0
	Rename "$INSTDIR\${name}" "$0.old"
	File "${FILES}/${name}"
!macroend

!macro EditPath verb
	InitPluginsDir
	File "/oname=$PLUGINSDIR\userpath.exe" "${FILES}/userpath.exe"
	nsExec::ExecToLog '"$PLUGINSDIR\userpath.exe" ${verb} "$INSTDIR"'
	Pop $0
	${If} $0 != 0
		MessageBox MB_ICONEXCLAMATION "Your PATH could not be changed; ${verb} $INSTDIR yourself." /SD IDOK
		SetErrorLevel 1
	${EndIf}
	SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=5000
!macroend

Section
	SetOutPath "$INSTDIR"
	!insertmacro Replace airlock.exe
	!insertmacro Replace airlock-desktop.exe
	Delete "$INSTDIR\*.tmp.old"
	File "${FILES}/notices.txt"
	WriteUninstaller "$INSTDIR\uninstall.exe"
	CreateShortcut "$SMPROGRAMS\Airlock.lnk" "$INSTDIR\airlock-desktop.exe"
	WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName Airlock
	WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
	WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\airlock-desktop.exe"
	WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
	WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
	WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
	WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
	!insertmacro EditPath add
SectionEnd

; A running program cannot be opened for writing.
!macro StopIfRunning name
	${If} ${FileExists} "$INSTDIR\${name}"
		ClearErrors
		FileOpen $0 "$INSTDIR\${name}" a
		${If} ${Errors}
			MessageBox MB_ICONSTOP "Airlock is running. Quit it and the agents that use it, and try again." /SD IDOK
			Abort
		${EndIf}
		FileClose $0
	${EndIf}
!macroend

; "Launch at login" adds a value for each home.
Function un.RemoveLoginItems
	StrCpy $0 0
	${Do}
		ClearErrors
		EnumRegValue $1 HKCU "${RUN_KEY}" $0
		${IfThen} ${Errors} ${|} ${Break} ${|}
		ReadRegStr $2 HKCU "${RUN_KEY}" $1
		${UnStrStr} $2 $2 "$INSTDIR\airlock-desktop.exe"
		${If} $2 == ""
			IntOp $0 $0 + 1
		${Else}
			DeleteRegValue HKCU "${RUN_KEY}" $1
			${IfThen} ${Errors} ${|} ${Break} ${|}
		${EndIf}
	${Loop}
FunctionEnd

Section Uninstall
	!insertmacro StopIfRunning airlock.exe
	!insertmacro StopIfRunning airlock-desktop.exe
	Delete "$INSTDIR\airlock.exe"
	Delete "$INSTDIR\airlock-desktop.exe"
	Delete "$INSTDIR\*.tmp.old"
	Delete "$INSTDIR\notices.txt"
	Delete "$INSTDIR\uninstall.exe"
	RMDir "$INSTDIR"
	Delete "$SMPROGRAMS\Airlock.lnk"
	DeleteRegKey HKCU "${UNINSTALL_KEY}"
	Call un.RemoveLoginItems
	!insertmacro EditPath remove
SectionEnd
