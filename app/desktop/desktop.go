// Package desktop is the menu-bar app: a Wails window, a tray icon and
// notifications, all clients of one gate's approver API. Only this package
// imports Wails; the logic is in those below it, which need no display.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/options/linux"
	"github.com/wailsapp/wails/v2/pkg/options/mac"
	"github.com/wailsapp/wails/v2/pkg/options/windows"

	"github.com/airlock/airlock/app/desktop/host"
	"github.com/airlock/airlock/app/desktop/icon"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/frontend"
)

// Options say which gate the app embeds, and how it starts.
type Options struct {
	Home       home.Home
	ConfigPath string
	Logger     *slog.Logger
	// Hidden starts without the window, where there is a tray.
	Hidden bool
	// LoginCommand starts this same app, hidden.
	LoginCommand []string
}

var errNoDisplay = errors.New("there is no display to open a window on; `airlock serve` runs the gate without one")

// Run opens the app, and ends the process when the person quits. If the home
// already has an app, Run shows that one's window and returns. Call it on the main goroutine.
func Run(opts Options) error {
	if err := opts.Home.Create(); err != nil {
		return err
	}
	dir := filepath.Join(opts.Home.Dir, "desktop")
	instance, err := host.Claim(dir)
	if errors.Is(err, host.ErrRunning) {
		opts.Logger.Info("Airlock is already running")
		if opts.Hidden {
			return nil
		}
		return host.Knock(dir)
	} else if err != nil {
		return err
	}
	defer instance.Release()

	settings, err := loadSettings(filepath.Join(dir, "settings.json"))
	if err != nil {
		return err
	}
	a := newApp(opts, settings, instance.Knocks)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		a.exit()
	}()
	return a.runWails()
}

func (a *app) runWails() (err error) {
	defer func() {
		if failure := recover(); fmt.Sprint(failure) == "failed to init GTK" {
			err = errNoDisplay
		} else if failure != nil {
			panic(failure)
		}
	}()
	api := http.NewServeMux()
	api.Handle("/health", a.link)
	api.Handle("/mobile/", a.link)
	return wails.Run(&options.App{
		Title:       "Airlock",
		Width:       980,
		Height:      660,
		MinWidth:    380,
		MinHeight:   420,
		StartHidden: a.options.Hidden,
		// On Linux there may be no tray to bring the window back, so onClose decides.
		HideWindowOnClose: runtime.GOOS != "linux",
		AssetServer:       &assetserver.Options{Assets: frontend.Assets(), Handler: api},
		Bind:              []any{&Bridge{app: a, streams: map[string]context.CancelFunc{}}},
		OnStartup:         a.start,
		OnBeforeClose:     a.onClose,
		Linux: &linux.Options{
			ProgramName: "airlock",
			Icon:        icon.PNG(icon.Colour(icon.Look{}, 64)),
			// Wails' own default: WebKitGTK draws a blank window with some drivers.
			WebviewGpuPolicy: linux.WebviewGpuPolicyNever,
		},
		Mac:     &mac.Options{},
		Windows: &windows.Options{Theme: windows.SystemDefault},
	})
}
