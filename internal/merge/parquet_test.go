package merge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sqoop/internal/format"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/formattest"
	"sqoop/internal/format/parquet"
	"sqoop/internal/record"
	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

var orderColumns = []record.Column{
	{Name: "id", Type: record.BigInt},
	{Name: "state", Type: record.String},
	{Name: "price", Type: record.Decimal, Precision: 9, Scale: 2},
	{Name: "placed", Type: record.Timestamp},
	{Name: "note", Type: record.String},
}

func orderSpec(c codec.Codec) format.Spec {
	schema := field.Schema{Class: "t", Table: "t", Fields: field.AsTheyAre(orderColumns)}
	return format.Spec{Kind: format.Parquet, Codec: c, Schema: schema, Zone: time.UTC}
}

// order makes a row. The notes are all different, and long enough to outgrow a dictionary.
func order(id, version int) []record.Value {
	row := make([]record.Value, len(orderColumns))
	row[0].SetInt(int64(id))
	if id%7 > 0 {
		row[1] = record.Text([]string{"", "open", "paid"}[(id+version)%3])
	}
	row[2] = record.Text(fmt.Sprintf("%d.25", id%1000-version))
	row[3].SetInt(int64(id) * 1e6)
	row[4] = record.Text(fmt.Sprintf("%x %d %040d", uint64(id)*0x9e3779b97f4a7c15, version, id))
	return row
}

// writeOrders makes a row group of each list of ids.
func writeOrders(t *testing.T, spec format.Spec, version int, groups ...[]int) storage.DataFile {
	t.Helper()
	var content bytes.Buffer
	writer, err := spec.NewWriter(&content, nil)
	testenv.Must(t, err)
	for _, ids := range groups {
		for _, id := range ids {
			testenv.Must(t, writer.Write(order(id, version)[:len(spec.Fields)]))
		}
		testenv.Must(t, writer.(*parquet.Writer).EndRowGroup())
	}
	testenv.Must(t, writer.Close())
	return file(t, "part.parquet", content.String())
}

func idRange(first, end int) (ids []int) {
	for id := first; id < end; id++ {
		ids = append(ids, id)
	}
	return ids
}

func orderJob(old, changed storage.DataFile) Job {
	return Job{Keys: []string{"id"}, Old: []storage.DataFile{old}, New: []storage.DataFile{changed}}
}

// mergeOrders returns the result, and the files that it lists.
func mergeOrders(t *testing.T, job Job) (result Result, files []storage.DataFile) {
	t.Helper()
	job.Dir = testenv.Locate(t, t.TempDir())
	result, err := Run(t.Context(), job)
	testenv.Must(t, err)
	for _, f := range result.Files {
		files = append(files, storage.DataFile{Location: job.Dir.Join(f.Name), Size: f.Size})
	}
	return result, files
}

func contentOf(t *testing.T, f storage.DataFile) string {
	t.Helper()
	content, err := os.ReadFile(f.Path)
	testenv.Must(t, err)
	return string(content)
}

func rowsOf(t *testing.T, f storage.DataFile) [][]string {
	t.Helper()
	table, err := formattest.ReadFile(f.Path, contentOf(t, f), format.Spec{})
	testenv.Must(t, err)
	return table.Rows
}

func openOrders(t *testing.T, f storage.DataFile) *format.Reader {
	t.Helper()
	r, err := format.Open(format.Input{Name: f.Path, Size: f.Size, File: strings.NewReader(contentOf(t, f))}, format.Spec{})
	testenv.Must(t, err)
	return r
}

// Files in another codec than the result's must be decoded, so they give the rows to compare with.
func TestACopyingMergeEqualsADecodingOne(t *testing.T) {
	var copied, decoded int64
	testenv.Check(t, 40, func(r *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		keys := rapid.SampledFrom([]int{300, 5000, 1_000_000}).Draw(r, "keys")
		zone := rapid.SampledFrom([]string{"", "Asia/Tokyo"}).Draw(r, "zone")
		job := Job{
			Keys:           rapid.SampledFrom([][]string{{"id"}, {"placed", "id"}, {"price"}}).Draw(r, "key"),
			Newest:         rapid.SampledFrom([]string{"", "placed"}).Draw(r, "newest"),
			PrimaryKey:     rapid.SampledFrom([][]string{nil, {"id"}}).Draw(r, "primary key"),
			NewIsUnordered: rapid.Bool().Draw(r, "unordered"),
			Codec:          new(codec.Snappy),
			Properties: map[string]string{
				"mapreduce.job.reduces": strconv.Itoa(rapid.IntRange(1, 3).Draw(r, "parts")),
				"parquet.block.size":    strconv.Itoa(rapid.SampledFrom([]int{10_000, 30_000}).Draw(r, "block")),
			},
		}
		plain := job
		oldFiles := 1 + random.IntN(3)
		for version := range oldFiles + 1 + random.IntN(2) {
			groups := make([][]int, 1+random.IntN(3))
			for i := range groups {
				for range 1 + random.IntN(300) {
					groups[i] = append(groups[i], random.IntN(keys))
				}
			}
			for c, side := range map[codec.Codec]*Job{codec.Snappy: &job, codec.None: &plain} {
				spec := orderSpec(c)
				spec.HiveZone = zone
				if version < oldFiles {
					side.Old = append(side.Old, writeOrders(t, spec, version, groups...))
				} else {
					side.New = append(side.New, writeOrders(t, spec, version, groups...))
				}
			}
		}

		got, gotFiles := mergeOrders(t, job)
		want, wantFiles := mergeOrders(t, plain)
		isSame := got.String() == want.String() && slices.Equal(got.Warnings, want.Warnings) && len(gotFiles) == len(wantFiles)
		if !isSame || want.copiedRows > 0 {
			r.Fatalf("got  %#v\nwant %#v", got, want)
		}
		for i := range wantFiles {
			formattest.WantRows(r, gotFiles[i].Path, rowsOf(t, gotFiles[i]), rowsOf(t, wantFiles[i]))
		}
		copied += got.copiedRows
		decoded += got.Rows - got.copiedRows
	})
	if copied == 0 || decoded == 0 {
		t.Errorf("%d rows were copied and %d decoded; want some of each", copied, decoded)
	}
}

// The first row group is large enough for several pages, a full dictionary and a section of its own.
func TestOthersReadCopiedRowGroups(t *testing.T) {
	t.Parallel()
	const firstGroup, count = 66_000, 70_000
	spec := orderSpec(codec.Snappy)
	changedIDs := []int{0, 9000, 40_000, 65_999, 67_000}
	old := writeOrders(t, spec, 0, idRange(0, firstGroup), idRange(firstGroup, count))
	changed := writeOrders(t, spec, 1, changedIDs)
	job := orderJob(old, changed)
	job.Properties = map[string]string{"parquet.block.size": strconv.FormatInt(old.Size, 10)}
	result, files := mergeOrders(t, job)
	if result.copiedRows != count {
		t.Errorf("%d rows were copied", result.copiedRows)
	}

	isChanged := func(id int) bool { return slices.Contains(changedIDs, id) }
	var want [][]string
	for _, id := range slices.DeleteFunc(idRange(0, count), isChanged) {
		want = append(want, formattest.Texts(orderColumns, order(id, 0)))
	}
	want = append(want, rowsOf(t, changed)...)
	formattest.WantRows(t, "ours", rowsOf(t, files[0]), want)

	t.Run("outside", func(t *testing.T) {
		dir := filepath.Dir(files[0].Path)
		programs := []string{"pyarrow", "duckdb"}
		if testenv.Exhaustive() {
			programs = append(programs, "spark")
		}
		for _, program := range programs {
			formattest.WantRows(t, program, formattest.ReadWith(t, program, dir)[0].Rows, want)
		}

		// The statistics are those of a new file with the same row groups.
		fresh := writeOrders(t, spec, 0, slices.DeleteFunc(idRange(0, firstGroup), isChanged))
		freshDir := filepath.Dir(testenv.WriteFile(t, "part-0.parquet", contentOf(t, fresh)))
		layouts := formattest.ReadWith(t, "layout", dir, freshDir)
		for i, chunk := range layouts[1].Rows {
			if got := layouts[0].Rows[i]; !slices.Equal(got[3:], chunk[3:]) {
				t.Errorf("a chunk is %q, want %q", got, chunk)
			}
		}
	})
}

func TestWhichFilesAreCopied(t *testing.T) {
	t.Parallel()
	same := func(*format.Spec) {}
	inTokyo := func(s *format.Spec) { s.HiveZone = "Asia/Tokyo" }
	withoutTimes := func(s *format.Spec) {
		inTokyo(s)
		s.Fields = s.Fields[:3]
	}
	withDates := func(s *format.Spec) {
		inTokyo(s)
		s.Fields[3] = field.AsTheyAre([]record.Column{{Name: "placed", Type: record.Date}})[0]
	}
	for name, c := range map[string]struct {
		old, new  func(*format.Spec)
		writer    string
		blockSize int64
		isCopied  bool
	}{
		"the same":           {old: same, new: same, isCopied: true},
		"for Hive":           {old: inTokyo, new: inTokyo, isCopied: true},
		"for Hive, no times": {old: withoutTimes, new: withoutTimes, isCopied: true},
		"for Hive, dates":    {old: withDates, new: withDates, isCopied: true},
		"another zone":       {old: inTokyo, new: func(s *format.Spec) { s.HiveZone = "UTC" }, isCopied: true},
		"a dropped column":   {old: same, new: func(s *format.Spec) { s.Fields = s.Fields[:4] }, isCopied: true},
		"an added column":    {old: func(s *format.Spec) { s.Fields = s.Fields[:4] }, new: same},
		"a wider decimal":    {old: same, new: func(s *format.Spec) { s.Fields[2].Precision = 10 }},
		"a wider integer":    {old: func(s *format.Spec) { s.Fields[0].Type = record.Int }, new: same},
		"another name":       {old: func(s *format.Spec) { s.Fields[1].Name = "STATE" }, new: same},
		"another calendar":   {old: func(s *format.Spec) { s.Fields[0].Calendar = field.Java }, new: same},
		"another codec":      {old: same, new: func(s *format.Spec) { s.Codec = codec.Gzip }},
		"another writer":     {old: same, new: same, writer: "other version"},
		"smaller row groups": {old: same, new: same, blockSize: 5000},
	} {
		oldSpec := orderSpec(codec.Snappy)
		newSpec := orderSpec(codec.Snappy)
		c.old(&oldSpec)
		c.new(&newSpec)
		old := writeOrders(t, oldSpec, 0, idRange(0, 1000))
		if c.writer != "" {
			old = file(t, "other.parquet", strings.Replace(contentOf(t, old), "sqoop version", c.writer, 1))
		}
		job := orderJob(old, writeOrders(t, newSpec, 1, []int{5}))
		job.Properties = map[string]string{"parquet.block.size": strconv.FormatInt(cmp.Or(c.blockSize, old.Size), 10)}
		result, files := mergeOrders(t, job)
		if isCopied := result.copiedRows >= 999; isCopied != c.isCopied || result.Rows != 1000 {
			t.Errorf("%s: %d of %d rows were copied", name, result.copiedRows, result.Rows)
		}
		if got := rowsOf(t, files[0]); got[5][0] != "6" || got[998][0] != "999" {
			t.Errorf("%s: two rows are %q and %q", name, got[5], got[998])
		}
		if got := openOrders(t, files[0]).Codec; got != newSpec.Codec {
			t.Errorf("%s: the codec is %s", name, got)
		}
	}
}

func TestFiftyMergesLeaveFewRowGroups(t *testing.T) {
	t.Parallel()
	const nights, count, nightly = 50, 4000, 40
	for _, parts := range []int{1, 2} {
		random := rand.New(rand.NewPCG(1, 0))
		spec := orderSpec(codec.Snappy)
		files := []storage.DataFile{writeOrders(t, spec, 0, slices.Collect(slices.Chunk(idRange(0, count), count/4))...)}
		job := Job{Keys: []string{"id"}, Properties: map[string]string{
			"parquet.block.size":    strconv.FormatInt(files[0].Size/4, 10),
			"mapreduce.job.reduces": strconv.Itoa(parts),
		}}
		versions := map[int]int{}
		var decoded int64
		for night := 1; night <= nights; night++ {
			ids := random.Perm(count)[:nightly]
			for _, id := range ids {
				versions[id] = night
			}
			job.Old = files
			job.New = []storage.DataFile{writeOrders(t, spec, night, ids)}
			var result Result
			result, files = mergeOrders(t, job)
			decoded += result.Rows - result.copiedRows
			groups := 0
			for _, f := range files {
				groups += len(openOrders(t, f).Parquet.Layout().Groups)
			}
			if groups > 16 {
				t.Fatalf("after %d merges into %d files, there are %d row groups", night, parts, groups)
			}
		}
		if decoded > nights*count/10 {
			t.Errorf("the merges into %d files decoded %d rows", parts, decoded)
		}

		got := make([][]string, count)
		want := make([][]string, count)
		for _, f := range files {
			for _, row := range rowsOf(t, f) {
				id, _ := strconv.Atoi(row[0])
				got[id] = append(got[id], row...)
				want[id] = formattest.Texts(orderColumns, order(id, versions[id]))
			}
		}
		formattest.WantRows(t, "the last merge", got, want)
		if slices.ContainsFunc(got, func(row []string) bool { return row == nil }) {
			t.Error("a row is lost")
		}
	}
}

func TestARowGroupOfNearlyEmptyPagesIsWrittenAnew(t *testing.T) {
	t.Parallel()
	const count = 40_000
	spec := orderSpec(codec.Snappy)
	spec.Fields = spec.Fields[:2]
	replaced := slices.DeleteFunc(idRange(0, count), func(id int) bool { return id%100 == 0 })
	job := orderJob(writeOrders(t, spec, 0, idRange(0, count)), writeOrders(t, spec, 1, replaced))
	job.Properties = map[string]string{"parquet.block.size": strconv.FormatInt(job.Old[0].Size, 10)}
	if result, _ := mergeOrders(t, job); result.copiedRows != int64(len(replaced)) {
		t.Errorf("%d rows were copied; want only the %d new ones", result.copiedRows, len(replaced))
	}
}

// watchedFS counts the bytes that are read at an offset, and tells when a file is opened.
type watchedFS struct {
	storage.FS
	read   *atomic.Int64
	onOpen func()
}

func (w watchedFS) Open(ctx context.Context, name string) (storage.Reader, error) {
	w.onOpen()
	opened, err := w.FS.Open(ctx, name)
	return watchedReader{Reader: opened, read: w.read}, err
}

type watchedReader struct {
	storage.Reader
	read *atomic.Int64
}

func (w watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	w.read.Add(int64(len(p)))
	return w.Reader.ReadAt(p, offset)
}

func TestTheFirstPassReadsOnlyTheKeys(t *testing.T) {
	t.Parallel()
	spec := orderSpec(codec.None)
	old := writeOrders(t, spec, 0, idRange(0, 5000))
	var read atomic.Int64
	old.FS = watchedFS{FS: old.FS, read: &read, onOpen: func() {}}
	mergeOrders(t, orderJob(old, writeOrders(t, spec, 1, []int{5})))
	if read.Load() > old.Size*5/4 {
		t.Errorf("%d bytes were read of a file of %d", read.Load(), old.Size)
	}
}

func TestACopyRefusesAFileThatIsCorruptOrHasChanged(t *testing.T) {
	t.Parallel()
	spec := orderSpec(codec.None)
	old := writeOrders(t, spec, 0, idRange(0, 1000))
	content := contentOf(t, old)
	job := orderJob(old, writeOrders(t, spec, 1, []int{5000}))
	job.Properties = map[string]string{"parquet.block.size": strconv.FormatInt(old.Size, 10)}

	note := string(order(500, 0)[4].Bytes)
	job.Old[0] = file(t, "corrupt.parquet", strings.Replace(content, note, strings.ToUpper(note), 1))
	_, err := merged(t, job)
	testenv.WantError(t, err, "corrupt.parquet", "note", "checksum is wrong")

	// The second pass is the third to open the file, which by then has other bounds for its ids.
	opened := 0
	job.Old[0] = old
	job.Old[0].FS = watchedFS{FS: old.FS, read: new(atomic.Int64), onOpen: func() {
		opened++
		if opened == 3 {
			const lastID, laterID = "\xe7\x03\x00\x00\x00\x00\x00\x00", "\xe8\x03\x00\x00\x00\x00\x00\x00"
			testenv.Must(t, os.WriteFile(old.Path, []byte(strings.ReplaceAll(content, lastID, laterID)), 0o600))
		}
	}}
	_, err = merged(t, job)
	testenv.WantError(t, err, "changed during the merge")
}

func TestAnIntegerKeyMatchesTheDecimalThatItBecame(t *testing.T) {
	t.Parallel()
	narrow := orderSpec(codec.None)
	wide := orderSpec(codec.None)
	wide.Fields[0].Column = record.Column{Name: "id", Type: record.Decimal, Precision: 22, Scale: 2}
	result, _ := mergeOrders(t, orderJob(writeOrders(t, narrow, 0, []int{10, 20}), writeOrders(t, wide, 1, []int{20})))
	if result.Replaced != 1 {
		t.Errorf("%d rows were replaced", result.Replaced)
	}
}
