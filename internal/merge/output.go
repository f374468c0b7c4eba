package merge

import (
	"context"
	"fmt"

	"sqoop/internal/commit"
	"sqoop/internal/storage"
)

// maxParts is far above any number of reducers that a script asks for.
const maxParts = 10_000

// output fills one file after another, as many as Sqoop would have had reducers, and at least one for each group that has rows.
type output struct {
	*merger
	parts, rowsPerPart, rowsInPart int64

	files []commit.File
	file  *storage.CountedFile
	sink  sink
	// group is the one whose rows the file takes.
	group *group
}

func (m *merger) newOutput(rows int64) (*output, error) {
	parts, err := m.Properties.Size("mapreduce.job.reduces", 1)
	if err != nil {
		return nil, err
	}
	parts = min(max(parts, 1), maxParts)
	return &output{merger: m, parts: parts, rowsPerPart: (rows + parts - 1) / parts, group: m.groups[len(m.groups)-1]}, nil
}

func (o *output) add(ctx context.Context, g *group, c cursor) error {
	if o.file == nil || o.rowsInPart == o.rowsPerPart || g != o.group {
		o.group = g
		if err := o.nextFile(ctx); err != nil {
			return err
		}
	}
	o.rowsInPart++
	return c.copyTo(o.sink)
}

func (o *output) finish(ctx context.Context) error {
	for int64(len(o.files)) < o.parts {
		if err := o.nextFile(ctx); err != nil {
			return err
		}
	}
	return o.closeFile()
}

func (o *output) nextFile(ctx context.Context) error {
	if err := o.closeFile(); err != nil {
		return err
	}
	return o.openFile(ctx)
}

func (o *output) openFile(ctx context.Context) error {
	name := fmt.Sprintf("%s-r-%05d%s", o.Properties.String("mapreduce.output.basename", "part"), len(o.files), o.spec.Extension())
	file, err := o.Dir.FS.Create(ctx, o.Dir.Join(name).Path)
	if err != nil {
		return err
	}
	o.files = append(o.files, commit.File{Name: name})
	o.file = &storage.CountedFile{File: file}
	o.rowsInPart = 0
	o.sink, err = o.group.layout.newSink(o.file, &o.losses)
	return err
}

func (o *output) closeFile() error {
	if o.file == nil {
		return nil
	}
	if err := o.sink.Close(); err != nil {
		return err
	}
	o.files[len(o.files)-1].Size = o.file.Size
	return o.file.Close()
}

func (o *output) abort() {
	if o.file != nil {
		o.file.Abort()
	}
}
