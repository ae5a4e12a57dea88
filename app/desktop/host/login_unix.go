//go:build unix

package host

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Enabled reports whether the item is installed.
func (l LoginItem) Enabled() bool {
	path, _, err := l.file()
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

// Set installs or removes the item.
func (l LoginItem) Set(enabled bool) error {
	path, content, err := l.file()
	if err != nil {
		return err
	}
	if !enabled {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

func (l LoginItem) file() (path, content string, err error) {
	if runtime.GOOS == "darwin" {
		dir, err := os.UserHomeDir()
		return filepath.Join(dir, "Library", "LaunchAgents", l.name()+".plist"), l.launchAgent(), err
	}
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "autostart", l.name()+".desktop"), l.desktopEntry(), err
}

func (l LoginItem) desktopEntry() string {
	// Exec is unescaped twice: as a string value, and then as a command line.
	escape := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`, "\n", `\n`, "\r", `\r`)
	var words []string
	for _, word := range l.Command {
		words = append(words, `"`+escape.Replace(word)+`"`)
	}
	return "[Desktop Entry]\nType=Application\nName=Airlock\nExec=" + strings.Join(words, " ") + "\n"
}

func (l LoginItem) launchAgent() string {
	arguments, _ := xml.Marshal(l.Command) // strings always encode, each as a <string>
	return fmt.Sprintf(`%s<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key><array>%s</array>
	<key>ProcessType</key><string>Interactive</string>
	<key>RunAtLoad</key><true/>
</dict>
</plist>
`, xml.Header, l.name(), arguments)
}
