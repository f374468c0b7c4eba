package merge

import (
	"context"
	"fmt"

	"sqoop/internal/commit"
	"sqoop/internal/record"
	"sqoop/internal/storage"
)

// maxParts is far above any number of reducers that a script asks for.
const maxParts = 10_000

// output fills one file after another: as many as Sqoop would have had reducers, and at least one for each group that has rows.
type output struct {
	dir storage.Location
	// A file's name is baseName, its number and extension.
	baseName, extension string
	parts, rowsPerPart  int64
	losses              *record.LossCounter

	files []commit.File
	// These describe the open file. group is the one whose rows it takes.
	file       *storage.CountedFile
	writer     fileWriter
	group      *group
	rowsInPart int64
}

func (m *merger) newOutput(rows int64, losses *record.LossCounter) (*output, error) {
	parts, err := m.job.Properties.Size("mapreduce.job.reduces", 1)
	if err != nil {
		return nil, err
	}
	parts = min(max(parts, 1), maxParts)
	return &output{
		dir:         m.job.Dir,
		baseName:    m.job.Properties.String("mapreduce.output.basename", "part"),
		extension:   m.spec.Extension(),
		parts:       parts,
		rowsPerPart: (rows + parts - 1) / parts,
		losses:      losses,
		group:       m.groups[len(m.groups)-1],
	}, nil
}

func (o *output) add(ctx context.Context, g *group, c cursor) error {
	if o.file == nil || o.rowsInPart == o.rowsPerPart || g != o.group {
		o.group = g
		if err := o.nextFile(ctx); err != nil {
			return err
		}
	}
	o.rowsInPart++
	return c.copyTo(o.writer)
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
	name := fmt.Sprintf("%s-r-%05d%s", o.baseName, len(o.files), o.extension)
	file, err := o.dir.FS.Create(ctx, o.dir.Join(name).Path)
	if err != nil {
		return err
	}
	o.files = append(o.files, commit.File{Name: name})
	o.file = &storage.CountedFile{File: file}
	o.rowsInPart = 0
	o.writer, err = o.group.format.newWriter(o.file, o.losses)
	return err
}

func (o *output) closeFile() error {
	if o.file == nil {
		return nil
	}
	if err := o.writer.Close(); err != nil {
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
