package app

import (
	"runtime/debug"
	"testing"
)

func TestTheCommitIsFoundWhereverGoRecordsIt(t *testing.T) {
	const commit = "4bb7874a0c1d5e6f708192a3b4c5d6e7f8091a2b"
	for _, c := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"v0.1.0+dirty", []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: commit}}, commit},
		{"v0.0.0-20270104183707-4bb7874a0c1d", nil, commit[:12]},
		{"v0.1.1-0.20270104183707-4bb7874a0c1d", nil, commit[:12]},
		{"v0.1.0-rc.1", nil, ""},
		{"(devel)", nil, ""},
	} {
		if got := commitOf(&debug.BuildInfo{Main: debug.Module{Version: c.version}, Settings: c.settings}); got != c.want {
			t.Errorf("the commit of %s is %q, want %q", c.version, got, c.want)
		}
	}
}
