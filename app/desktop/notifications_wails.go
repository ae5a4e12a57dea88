//go:build !linux

package desktop

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	wails "github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/airlock/airlock/app/desktop/notify"
	"github.com/airlock/airlock/app/desktop/wording"
)

// wailsServer shows notices through Wails, on macOS and Windows.
type wailsServer struct {
	// ctx is nil unless Wails' notifications have started. Outside a bundle,
	// any other call to them would crash on macOS.
	ctx context.Context
}

// Both show one line of title and four of text, the last of which is the deadline's.
func (*app) notificationServer() (notify.Server, notify.Traits) {
	return &wailsServer{}, notify.Traits{Space: wording.Space{Columns: 38, Rows: 3, Wraps: true}}
}

// startNotifications must return before any notice is shown.
func (a *app) startNotifications(ctx context.Context) {
	if err := wails.InitializeNotifications(ctx); err != nil {
		a.warn("start notifications", err)
		return
	}
	wails.OnNotificationResponse(ctx, func(result wails.NotificationResult) {
		if result.Error == nil {
			a.answer(result.Response.ID, result.Response.ActionIdentifier)
		}
	})
	for _, actions := range [][]notify.Action{{notify.Approve, notify.Deny}, {notify.Review, notify.Deny}, {notify.Review}} {
		category := wails.NotificationCategory{ID: categoryOf(actions)}
		for _, action := range actions {
			category.Actions = append(category.Actions, wails.NotificationAction{ID: string(action), Title: action.Label()})
		}
		a.warn("add buttons to notifications", wails.RegisterNotificationCategory(ctx, category))
	}
	a.notifier.Server.(*wailsServer).ctx = ctx
	// Any left by an app that was killed are stale.
	a.warn("clear old notifications", wails.RemoveAllDeliveredNotifications(ctx))
	go func() {
		// On macOS this waits for the person, the first time.
		_, err := wails.RequestNotificationAuthorization(ctx)
		a.warn("get leave to notify", err)
	}()
}

func categoryOf(actions []notify.Action) string { return fmt.Sprint("airlock", actions) }

func (s *wailsServer) Show(notice notify.Notice) error {
	if s.ctx == nil {
		return errors.New("notifications did not start")
	}
	options := wails.NotificationOptions{ID: notice.Key, Title: notice.Title, Body: notice.Body}
	if runtime.GOOS == "windows" {
		options.Title, options.Body = notify.WithinCDATA(notice.Title), notify.WithinCDATA(notice.Body)
	}
	if len(notice.Actions) == 0 {
		return wails.SendNotification(s.ctx, options)
	}
	options.CategoryID = categoryOf(notice.Actions)
	return wails.SendNotificationWithActions(s.ctx, options)
}

// Withdraw does nothing on Windows, where Wails cannot remove a toast.
func (s *wailsServer) Withdraw(key string) {
	if s.ctx != nil {
		_ = wails.RemoveDeliveredNotification(s.ctx, key) // never fails
	}
}
