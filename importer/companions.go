package importer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/merge"
	"sqoop/internal/warning"
)

func (r *run) record(spec format.Spec) merge.Record {
	described := merge.Record{Class: spec.Class, ExactTypes: r.ExactTypes, Text: spec.Text, JavaTypes: r.JavaTypes}
	for _, f := range spec.Fields {
		described.Columns = append(described.Columns, f.Source)
	}
	return described
}

func (r *run) jarPath() string {
	return filepath.Join(r.BinDir, cmp.Or(r.ClassName, asFileName(r.Table), field.QueryName)+".jar")
}

// Generate writes the record's Java source to OutDir and its jar to BinDir, and imports nothing.
// input, if set, describes the text that an export with that jar reads.
func Generate(ctx context.Context, config Config, input *Text) error {
	config.Mappers = 1
	config.TargetDir = "unused"
	config.Format = FormatSequence
	if config.Query != "" && !hasConditions(config.Query) {
		config.Query = "SELECT * FROM " + parenthesised(trimSQL(config.Query)) + " t1 WHERE " + conditions
	}
	r, err := newRun(config, "codegen")
	if err != nil {
		return err
	}
	defer r.source.Close()
	conn, err := r.source.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	r.log.As("tool.CodeGenTool").Infof("Beginning code generation")
	s, err := r.describe(ctx, conn)
	if err != nil {
		return err
	}
	name, source, err := s.output.format.Companion()
	if err := r.writeCompanion("Writing source file:", "--outdir", filepath.Join(r.OutDir, name), source, err); err != nil {
		return err
	}
	described := r.record(s.output.format)
	if input != nil {
		described.Input = new(r.textOptions(*input))
	}
	jar, err := described.Jar()
	return r.writeCompanion("Writing jar file:", "--bindir", r.jarPath(), jar, err)
}

// writeCompanions only warns, as Sqoop does: a job under cron often has a working directory that it can't write to.
func (r *run) writeCompanions(spec format.Spec) {
	warn := func(err error) {
		if err != nil {
			r.log.Warnf(warning.SideFile, "The import goes on, but %v.", err)
		}
	}
	if name, content, err := spec.Companion(); name != "" && r.OutDir != "" && r.Hive == nil {
		warn(r.writeCompanion("Wrote", "--outdir", filepath.Join(r.OutDir, name), content, err))
	}
	if r.BinDir != "" {
		content, err := r.record(spec).Jar()
		warn(r.writeCompanion("Writing jar file:", "--bindir", r.jarPath(), content, err))
	}
}

func (r *run) writeCompanion(announcement, flag, name string, content []byte, err error) error {
	if err == nil {
		err = os.MkdirAll(filepath.Dir(name), 0o777)
	}
	if err == nil {
		err = os.WriteFile(name, content, 0o666)
	}
	if err != nil {
		return fmt.Errorf("the record's description can't be written: %w; name another directory with %s", err, flag)
	}
	r.log.As("orm.CompilationManager").Infof("%s %s", announcement, name)
	return nil
}
