//go:build unix

package disk

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

var sampleFiles = []string{".env", "a", "B.go", "b ", "#c", "!d", "[a]", "é", "src/a", "src/.env", "src/b.go", "src/lib/a", "out/a/b"}

func sampleTree(f *testing.F) string {
	root, err := filepath.EvalSymlinks(f.TempDir())
	for _, name := range sampleFiles {
		if err == nil {
			err = os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(root, name), nil, 0o600)
		}
	}
	if err != nil {
		f.Fatal(err)
	}
	return root
}

func FuzzMatchAgreesWithItsLibrary(f *testing.F) {
	f.Add(`**/{a,b}[!c]?\*.go`, "x/y/adz*.go")
	f.Add("a/**", "a")
	f.Fuzz(func(t *testing.T, glob, name string) {
		// To the library, all invalid bytes are one character.
		if strings.ContainsRune(glob, utf8.RuneError) || len(glob) > 40 || len(name) > 40 || !doublestar.ValidatePattern(glob) {
			return
		}
		if want := doublestar.MatchUnvalidated(glob, name); Match(glob, name) != want {
			t.Fatalf("%q matches %q: want %t", glob, name, want)
		}
	})
}

// A file that the walk passes over is one that policy never looks at, so git must ignore it too.
func FuzzWalkIgnoresNoMoreThanGit(f *testing.F) {
	root := sampleTree(f)
	git := func(args ...string) (string, error) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = root, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + root}
		output, err := cmd.Output()
		return string(output), err
	}
	if _, err := git("init", "--template="); err != nil {
		f.Skipf("git does not run: %v", err)
	}
	for _, seed := range []string{
		"*.go\n!src/b.go\n/a\n", "out/\r\nsrc/**\n!src/lib/\n# a\n\\#c\n", "*\n!*/\n!.e?v\n", "**/a\n[a-b]\nb\\ \n", "{a,b}\n!{x,y}",
		"*\n!b\\ \n", "*\n![[:alpha:]]\n", "?\n", "*\n!??\n", "/**/\n", "src/**a\n", "src[!x]a\n", "a\r\r\n", "*\n![]a]\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rules string) {
		if err := os.WriteFile(filepath.Join(root, ".gitignore"), []byte(rules), 0o600); err != nil {
			t.Fatal(err)
		}
		listed, err := git("ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			t.Fatal(err)
		}
		var reached []string
		if err := (&View{Live: true}).Walk(root, &Filter{GitIgnore: true}, func(entry Entry) { reached = append(reached, entry.Path) }); err != nil {
			t.Fatal(err)
		}
		for name := range strings.SplitSeq(listed, "\x00") {
			if name != "" && !slices.Contains(reached, root+"/"+name) {
				t.Fatalf("with %q the walk misses %q", rules, name)
			}
		}
	})
}

func FuzzGlobFindsAllThatAShellDoes(f *testing.F) {
	root := sampleTree(f)
	for _, seed := range []string{"*", "src/*.go", "**/a", "*/[a-c]*", "s?c/.e*", "[[:upper:]].go", "[!a]/", "./*//a", "?*", "[]a]", "[^a]*", "[[=a=]]", "[a-]", "[.]env", "??", "[\xc3]*", ".[!E]nv"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, glob string, byByte bool) {
		if strings.HasPrefix(glob, "/") || strings.Contains(glob, "..") || strings.ContainsAny(glob, "\\\x00") {
			return // it would leave the tree, or is the shell parser's to unquote
		}
		got, err := (&View{Live: true}).Glob(root, glob)
		if err != nil {
			return // policy asks
		}
		// Bash only matches an unquoted variable against names; it runs nothing that is in it.
		bash := exec.Command("bash", "-c", `IFS=; for name in $1; do [ -e "$name" ] && printf '%s\0' "$name"; done; true`, "bash", glob)
		if bash.Dir, bash.Env = root, []string{"LC_ALL=C.UTF-8"}; byByte {
			bash.Env = []string{"LC_ALL=C"}
		}
		want, err := bash.Output()
		if err != nil {
			t.Skipf("bash does not run: %v", err)
		}
		for name := range strings.SplitSeq(string(want), "\x00") {
			// A glob that matches nothing stands for itself, which policy looks at anyway.
			if name != "" && name != glob && !slices.ContainsFunc(got, func(found string) bool { return filepath.Clean(found) == filepath.Clean(name) }) {
				t.Fatalf("%q finds %q, without %q", glob, got, name)
			}
		}
	})
}
