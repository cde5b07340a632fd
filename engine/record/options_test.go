package record

import (
	"reflect"
	"strings"
	"testing"
)

func TestOpenFindsTheOptionsOfAManifestWithOnlyACommand(t *testing.T) {
	for line, want := range map[string]Options{
		"preflight run .": {Seed: 1, Approvals: "auto"},
		"preflight run --hang --var-file a.hcl --var a=--seed --var b=2 --trials 3 --seed 7 --replay tapes --approvals slack": {
			VarFiles: []string{"a.hcl"}, Vars: []string{"a=--seed", "b=2"}, Trials: 3, Seed: 7, Replay: "tapes", Approvals: "slack",
		},
		"preflight explore suite --depth 2 --random 5 --hang": {Seed: 1, Approvals: "auto", Depth: 2, Random: 5, Hang: true},
	} {
		words := strings.Fields(line)
		got := reopened(t, Manifest{Format: Format, Seed: want.Seed, Command: words})
		if !reflect.DeepEqual(got, &want) {
			t.Errorf("%s: the options are %+v", line, got)
		}
		if again := strings.Join(got.Command(words[2]), " "); again != line {
			t.Errorf("%s came back as %s", line, again)
		}
	}
}

func TestStoredOptionsWinOverTheCommand(t *testing.T) {
	want := &Options{Seed: 2, Approvals: "auto", Record: "tapes"}
	if got := reopened(t, Manifest{Format: Format, Options: want, Command: strings.Fields("preflight run . --trials 9")}); !reflect.DeepEqual(got, want) {
		t.Errorf("the options are %+v", got)
	}
}

func reopened(t *testing.T, manifest Manifest) *Options {
	t.Helper()
	folder := &Folder{Dir: t.TempDir()}
	if err := folder.WriteJSON(ManifestFile, manifest); err != nil {
		t.Fatal(err)
	}
	folder, err := Open(folder.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return folder.Manifest.Options
}
