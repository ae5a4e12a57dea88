package desktop

import (
	"context"
	"runtime"
	"sync"

	wails "github.com/wailsapp/wails/v2/pkg/runtime"
)

// window is the Wails window. Its methods wait until it exists.
type window struct {
	opened chan struct{}
	ctx    context.Context // Wails' own; set before opened is closed

	mu       sync.Mutex // guards the rest
	rendered bool
	waiting  []func() // what to do once the page has rendered
}

func (w *window) open(ctx context.Context) {
	w.ctx = ctx
	close(w.opened)
}

func (w *window) context() context.Context {
	<-w.opened
	return w.ctx
}

func (w *window) emit(event string, value any) { wails.EventsEmit(w.context(), event, value) }

func (w *window) hide() { wails.WindowHide(w.context()) }

// show brings the window to the front, also when it is hidden or minimised. Any
// sooner, Wails' own hiding of the window at the start could undo it.
func (w *window) show() { w.onceRendered(w.raise) }

func (w *window) raise() {
	ctx := w.context()
	switch runtime.GOOS {
	case "darwin":
		wails.Show(ctx) // closing the window hid the whole application
		wails.WindowShow(ctx)
		wails.WindowUnminimise(ctx)
	case "windows":
		wails.WindowShow(ctx)
	default:
		wails.WindowShow(ctx)
		wails.WindowUnminimise(ctx) // which also raises it
	}
}

// review shows the window on a request's card, or with no id on the queue.
func (w *window) review(id string) {
	w.show()
	w.onceRendered(func() { w.emit("review", id) })
}

func (w *window) onceRendered(act func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.rendered {
		act()
	} else {
		w.waiting = append(w.waiting, act)
	}
}

func (w *window) ready() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, act := range w.waiting {
		act()
	}
	w.rendered, w.waiting = true, nil
}

// confirm asks a question. GTK reads it as a format string, so it must be our own text.
func (w *window) confirm(title, question string) bool {
	w.show()
	answer, err := wails.MessageDialog(w.context(), wails.MessageDialogOptions{
		Type:    wails.QuestionDialog,
		Title:   title,
		Message: question,
		// Only macOS would let us name the buttons.
		Buttons:       []string{"Yes", "No"},
		DefaultButton: "No",
	})
	return err == nil && answer == "Yes"
}

// askWhereToSave returns "" if the person cancels.
func (w *window) askWhereToSave(fileName string) (string, error) {
	return wails.SaveFileDialog(w.context(), wails.SaveDialogOptions{Title: "Save", DefaultFilename: fileName, CanCreateDirectories: true})
}
