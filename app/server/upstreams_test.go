package server

import (
	"errors"
	"os"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestASignInGoesToAFileOnlyWithoutAKeychain(t *testing.T) {
	v := vault{t.TempDir()}
	keyring.MockInitWithError(errors.New("there is none"))
	if err := v.Save("key", []byte("first")); err != nil || string(v.Load("key")) != "first" {
		t.Fatalf("saved %q, %v", v.Load("key"), err)
	}
	if info, err := os.Stat(v.path("key")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	keyring.MockInit()
	if err := v.Save("key", []byte("second")); err != nil || string(v.Load("key")) != "second" {
		t.Fatalf("saved %q, %v", v.Load("key"), err)
	}
	if left, _ := os.ReadDir(v.home); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
}
