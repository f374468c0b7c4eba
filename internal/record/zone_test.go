package record

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Go loads time.Local once, so each value of TZ needs a process of its own.
func TestTheLocalZoneKeepsItsRulesHoweverItIsNamed(t *testing.T) {
	const berlin = "/usr/share/zoneinfo/Europe/Berlin"
	rules, err := os.ReadFile(berlin)
	if err != nil {
		t.Skip("this machine has no zone files")
	}
	copied := filepath.Join(t.TempDir(), "copy")
	if err := os.WriteFile(copied, rules, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Europe/Berlin", ":" + berlin, copied, ""} {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAZoneKeepsItsRulesOnAnotherMachine$")
		command.Env = append(os.Environ(), "TZ="+name)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("TZ=%s: %v: %s", name, err, output)
		}
	}
}

func TestAZoneKeepsItsRulesOnAnotherMachine(t *testing.T) {
	berlin, _ := LoadZone("Europe/Berlin")
	fixed, _ := LoadZone("GMT-3:30")
	for _, zone := range []*time.Location{time.UTC, time.Local, berlin, fixed, time.FixedZone("own", 3600)} {
		loaded := NewPortableZone(zone).Load()
		for _, month := range []time.Month{time.January, time.July} {
			at := time.Date(2024, month, 1, 0, 0, 0, 0, time.UTC)
			if got, want := at.In(loaded).Format(time.RFC3339), at.In(zone).Format(time.RFC3339); got != want || (loaded.String() == zone.String()) == (zone == time.Local) {
				t.Errorf("%s: got %s in %s, want %s", zone, got, loaded, want)
			}
		}
	}
}
