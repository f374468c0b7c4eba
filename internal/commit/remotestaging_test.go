package commit

import (
	"testing"

	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

func TestOnlyAnAdoptedAttemptIsPublished(t *testing.T) {
	testenv.EachFileSystem(t, func(t *testing.T, dir storage.Location) {
		options := Options{Target: dir.Join("out"), Mode: Append}
		testenv.Must(t, publish(options, "old"))
		run, err := Begin(t.Context(), options)
		testenv.Must(t, err)
		defer run.Close()
		remote, err := run.Delegate(false)
		testenv.Must(t, err)
		root := testenv.Locate(t, remote.Root)
		attempt := func(name string) (storage.File, func() Handover) {
			own, handOver, err := remote.Attempt(root, name)
			testenv.Must(t, err)
			file, err := own.FS.Create(t.Context(), own.Join("part-m-00000").Path)
			testenv.Must(t, err)
			_, err = file.Write([]byte(name))
			testenv.Must(t, err)
			return file, handOver
		}
		lingering, _ := attempt("lingering")
		chosen, handOver := attempt("chosen")
		passedOver, _ := attempt("passed-over")
		testenv.Must(t, chosen.Close())
		testenv.Must(t, passedOver.Close())
		testenv.Must(t, run.Adopt([]Handover{handOver()}))
		testenv.Must(t, run.Publish(t.Context(), []File{{Name: "part-m-00000", Size: int64(len("chosen"))}}))
		run.Close()

		_ = lingering.Close() // which may succeed, for a file that no longer has a name
		if _, _, err := remote.Attempt(root, "late"); err == nil {
			t.Error("an attempt began after the run had ended")
		}
		wantTree(t, dir, dataSet("old", "chosen"))
	})
}
