// Package codegen writes the local files that describe an import's record: its Java source or Avro schema,
// and the jar from which merge and export learn the columns of text.
package codegen

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/logline"
	"sqoop/internal/sink/directory"
	"sqoop/internal/sink/fileformat"
	"sqoop/internal/warning"
)

// Generator writes the files of one record.
type Generator struct {
	// OutDir is for the source or the schema, and BinDir for the jar.
	OutDir, BinDir string
	Format         fileformat.Choice
	Log            logline.Logger
}

// Generate is the tool codegen. input, if set, describes the text that an export with the jar reads.
func (g Generator) Generate(spec format.Spec, input *text.Options) error {
	name, source, err := spec.Companion()
	if err != nil {
		return errUnwritten(err, "--outdir")
	}
	if err := g.write("Writing source file:", "--outdir", filepath.Join(g.OutDir, name), source); err != nil {
		return err
	}
	return g.writeJar(spec, input)
}

// BesideImport writes what Sqoop leaves after an import, into those of the two directories that are set.
// It only warns, as Sqoop does, since a job under cron often has a working directory that it can't write to.
func (g Generator) BesideImport(spec format.Spec) {
	warn := func(err error) {
		if err != nil {
			g.Log.Warnf(warning.SideFile, "The import goes on, but %v.", err)
		}
	}
	if g.OutDir != "" {
		warn(g.writeCompanion(spec))
	}
	if g.BinDir != "" {
		warn(g.writeJar(spec, nil))
	}
}

func (g Generator) writeCompanion(spec format.Spec) error {
	name, content, err := spec.Companion()
	if name == "" {
		return nil
	}
	if err != nil {
		return errUnwritten(err, "--outdir")
	}
	return g.write("Wrote", "--outdir", filepath.Join(g.OutDir, name), content)
}

func (g Generator) writeJar(spec format.Spec, input *text.Options) error {
	described := g.Format.Record(spec)
	described.Input = input
	jar, err := described.Jar()
	if err != nil {
		return errUnwritten(err, "--bindir")
	}
	name := cmp.Or(g.Format.Options.ClassName, directory.FileName(g.Format.Options.Table), field.QueryName)
	return g.write("Writing jar file:", "--bindir", filepath.Join(g.BinDir, name+".jar"), jar)
}

// write takes the words for the log, and the flag that chooses the directory.
func (g Generator) write(announcement, flag, path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return errUnwritten(err, flag)
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		return errUnwritten(err, flag)
	}
	g.Log.As("orm.CompilationManager").Infof("%s %s", announcement, path)
	return nil
}

func errUnwritten(cause error, flag string) error {
	return fmt.Errorf("the record's description can't be written: %w; name another directory with %s", cause, flag)
}
