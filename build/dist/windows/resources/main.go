// Resources gives the Windows app what the linker does not: the icon that its
// window and notifications use, a manifest for sharp text, and its version.
//
//	resources VERSION ICON.png BARE.exe FOLDER
//
// It writes airlock-desktop.exe and airlock.ico in FOLDER.
package main

import (
	"bytes"
	"errors"
	"image/png"
	"log"
	"os"
	"path/filepath"

	"github.com/tc-hib/winres"
	"github.com/tc-hib/winres/version"
)

// wailsIconID is the resource that Wails loads for its window.
const wailsIconID = 3

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: resources VERSION ICON.png BARE.exe FOLDER")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3], os.Args[4]); err != nil {
		log.Fatal(err)
	}
}

func run(release, iconPath, barePath, dir string) error {
	icon, err := loadIcon(iconPath)
	if err != nil {
		return err
	}
	bare, err := os.ReadFile(barePath)
	if err != nil {
		return err
	}
	var info version.Info
	info.SetProductVersion(release)
	info.SetFileVersion(release)
	if err := errors.Join(info.Set(version.LangDefault, version.ProductName, "Airlock"), info.Set(version.LangDefault, version.FileDescription, "Airlock")); err != nil {
		return err
	}
	var resources winres.ResourceSet
	resources.SetVersionInfo(info)
	resources.SetManifest(winres.AppManifest{DPIAwareness: winres.DPIPerMonitorV2, UseCommonControlsV6: true})
	var ico, exe bytes.Buffer
	return errors.Join(
		icon.SaveICO(&ico),
		resources.SetIcon(winres.ID(wailsIconID), icon),
		resources.WriteToEXE(&exe, bytes.NewReader(bare)),
		os.WriteFile(filepath.Join(dir, "airlock.ico"), ico.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, "airlock-desktop.exe"), exe.Bytes(), 0o755),
	)
}

func loadIcon(path string) (*winres.Icon, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		return nil, err
	}
	return winres.NewIconFromResizedImage(picture, nil)
}
