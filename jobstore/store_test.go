package jobstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"sqoop/internal/testenv"
	"sqoop/jobstore"
)

// eachStore gives a test a way to open one new store, again and again.
func eachStore(t *testing.T, test func(t *testing.T, open func() *jobstore.Store)) {
	t.Helper()
	t.Run("file", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), ".sqoop", "jobs.db")
		test(t, func() *jobstore.Store { return jobstore.At(path) })
		testenv.Must(t, filepath.Walk(filepath.Dir(path), func(name string, info os.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has the mode %v", name, info.Mode())
			}
			return err
		}))
	})
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) { test(t, func() *jobstore.Store { return in(t, d) }) })
}

func in(t *testing.T, d *testenv.Database) *jobstore.Store {
	t.Helper()
	store, err := jobstore.In(jobstore.Database{URL: d.URL, Username: testenv.User, Password: testenv.Password})
	testenv.Must(t, err)
	t.Cleanup(store.Close)
	return store
}

func TestAJobsLife(t *testing.T) { eachStore(t, testAJobsLife) }

func testAJobsLife(t *testing.T, open func() *jobstore.Store) {
	store := open()
	if names, err := store.Names(); names != nil || err != nil || !errors.Is(store.Delete("a"), jobstore.ErrNotFound) {
		t.Fatalf("%q, %v", names, err)
	}
	job := jobstore.Job{Name: "../née 1", Tool: "import", Flags: map[string][]string{"where": {"a = 'é😀\\'\n" + strings.Repeat("x", 70_000)}}, LastValue: "4"}
	testenv.Must(t, store.Create(job))
	if err := store.Create(jobstore.Job{Name: "b"}, job); !errors.Is(err, jobstore.ErrExists) {
		t.Error(err)
	}
	testenv.WantError(t, store.Create(jobstore.Job{Name: "a\nb"}), "can't name a job")
	if got, err := store.Get(job.Name); err != nil || !reflect.DeepEqual(got, job) {
		t.Errorf("%+v, %v", got, err)
	}
	release, err := store.Lock(job.Name)
	testenv.Must(t, err)
	_, err = open().Lock(job.Name)
	testenv.WantError(t, err, fmt.Sprint("process ", os.Getpid()))
	release()
	release, err = open().Lock(job.Name)
	testenv.Must(t, err)
	release()
	twin := jobstore.Job{Name: strings.ToUpper(job.Name)}
	testenv.Must(t, errors.Join(store.Create(twin), store.Delete(twin.Name)))
	testenv.Must(t, store.Delete(job.Name))
	if names, err := store.Names(); names != nil || err != nil {
		t.Errorf("%q, %v", names, err)
	}
}

func TestWritersTakeTurnsAndHistoryIsBounded(t *testing.T) { eachStore(t, testWriters) }

func testWriters(t *testing.T, open func() *jobstore.Store) {
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			store := open()
			err := errors.Join(store.Create(jobstore.Job{Name: fmt.Sprint(i)}))
			if shared := store.Create(jobstore.Job{Name: "shared"}); !errors.Is(shared, jobstore.ErrExists) {
				err = errors.Join(err, shared)
			}
			for range 30 {
				err = errors.Join(err, store.Update("shared", func(job *jobstore.Job) {
					job.LastValue += "x"
					job.History = append(job.History, jobstore.Run{Rows: int64(len(job.LastValue))})
				}))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	names, _ := open().Names()
	if job, err := open().Get("shared"); err != nil || len(names) != 5 || len(job.History) != 100 || job.History[99].Rows != 120 {
		t.Errorf("%v: %q, %+v", err, names, job)
	}
}

// Damage to a page that is not in use may go unnoticed, but no damage may give wrong jobs.
func TestADamagedStoreIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	var jobs []jobstore.Job
	for i := range 60 {
		jobs = append(jobs, jobstore.Job{Name: fmt.Sprint("job", i), LastValue: strings.Repeat("123456789", 20)})
	}
	testenv.Must(t, jobstore.At(path).Create(jobs...))
	sound, err := os.ReadFile(path)
	testenv.Must(t, err)
	random, page := rand.New(rand.NewPCG(1, 47)), os.Getpagesize()
	damaged := [][]byte{nil, []byte("CREATE SCHEMA PUBLIC\n"), sound[:100], sound[:2*page], sound[:5*page], bytes.Replace(sound, []byte("456"), []byte("556"), 1)}
	certain := len(damaged)
	for i := range 600 {
		content := bytes.Clone(sound)
		at := random.IntN(len(sound)/page) * page
		for range 1 + i%4 {
			content[at+random.IntN(20+i%200)] = byte(random.Uint32())
		}
		if i%10 == 0 {
			clear(content[at : at+page])
		}
		damaged = append(damaged, content)
	}
	for i, content := range damaged {
		testenv.Must(t, os.WriteFile(path, content, 0o600))
		err := jobstore.At(path).Create(jobstore.Job{Name: "new"})
		if after, _ := os.ReadFile(path); err != nil || i < certain {
			testenv.WantError(t, err, "is damaged", "left untouched")
			if !bytes.Equal(after, content) {
				t.Errorf("damage %d: the file was changed", i)
			}
			continue
		}
		for _, job := range jobs {
			if got, err := jobstore.At(path).Get(job.Name); err != nil || got.LastValue != job.LastValue {
				t.Fatalf("damage %d: %+v, %v", i, got, err)
			}
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	testenv.Must(t, jobstore.At(path).Create())
	db, err := bbolt.Open(path, 0o600, nil)
	testenv.Must(t, err)
	testenv.Must(t, db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("version"), []byte("2")) }))
	testenv.Must(t, db.Close())
	_, err = jobstore.At(path).Names()
	testenv.WantError(t, err, "newer release")
}

func TestAHostThatLostItsLockCannotSave(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		first, second := in(t, d), in(t, d)
		testenv.Must(t, first.Create(jobstore.Job{Name: "j"}))
		release, err := first.Lock("j")
		testenv.Must(t, err)
		defer release()
		d.Kill(d.SQL(testenv.Pick(d, "SELECT IS_USED_LOCK(SHA2(CONCAT(DATABASE(), ' ', SHA2('j', 256)), 256))",
			"SELECT DISTINCT pid FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()", "")))
		release, err = second.Lock("j")
		testenv.Must(t, err)
		defer release()
		testenv.WantError(t, first.Update("j", func(*jobstore.Job) {}), "was lost with its connection")
		testenv.Must(t, second.Update("j", func(*jobstore.Job) {}))
	})
}

func TestTheStoredTableOpens(t *testing.T) {
	sample, err := os.ReadFile(testenv.Path("testdata", "jobs", "v1", "shared.sql"))
	testenv.Must(t, err)
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL(string(sample))
		if job, err := in(t, d).Get("orders"); err != nil || job.LastValue != "9" || job.Flags["table"][0] != "orders" {
			t.Errorf("%+v, %v", job, err)
		}
		for change, want := range map[string]string{"version = 2": "newer release", "version = 1, job = '{'": "is damaged"} {
			d.SQL("UPDATE sqoop_jobs SET " + change)
			testenv.WantError(t, in(t, d).Update("orders", func(*jobstore.Job) {}), want)
		}
	})
}
