package hbasetable

import (
	"context"
	"encoding/gob"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/hbase"
	"sqoop/internal/logline"
	"sqoop/internal/pipeline"
	"sqoop/internal/record"
	"sqoop/internal/storage/locate"
)

// tx is a pipeline.Tx that is also Portable. Its rows are in HBase once their writers have closed, so it has no more to do.
type tx struct {
	writers
	site hadoopconf.Client
}

func (*tx) Prepare(context.Context, pipeline.Written) (pipeline.Prepared, error) {
	return pipeline.Prepared{}, nil
}

func (*tx) Commit(context.Context) (pipeline.Outcome, error) { return pipeline.Committed, nil }

func (*tx) Close() {}

func (t *tx) Export() (pipeline.ExportedTx, error) {
	remote := remoteWriters{Layout: t.layout, Properties: t.site.Conf.Only(hbase.Properties), User: t.site.User}
	return pipeline.ExportedTx{Writers: remote}, nil
}

func (*tx) Adopt([][]byte) error { return nil }

func init() { gob.Register(remoteWriters{}) }

// remoteWriters is a tx as it travels to the tasks.
type remoteWriters struct {
	Layout     cellLayout
	Properties hadoopconf.Conf
	User       string
}

func (r remoteWriters) Open(_ string, locator *locate.Locator, log logline.Logger) (pipeline.TaskWriters, error) {
	client, err := hbase.New(hadoopconf.Client{Conf: r.Properties, User: r.User, Env: locator.Client().Env}, log)
	if err != nil {
		return nil, err
	}
	return writers{layout: r.Layout, client: client}, nil
}

// writers is the same in this process and in a task.
type writers struct {
	layout cellLayout
	client *hbase.Client
}

func (w writers) Writer(ctx context.Context, _ pipeline.Slot, losses *record.LossCounter) (pipeline.Writer, error) {
	return &writer{maker: newCellMaker(w.layout, losses), puts: w.client.NewWriter(ctx, w.layout.Target)}, nil
}

func (writers) Report() ([]byte, error) { return nil, nil }

type writer struct {
	maker *cellMaker
	puts  *hbase.Writer
}

func (w *writer) Write(row []record.Value) error {
	key, cells, err := w.maker.convert(row)
	if err != nil {
		return err
	}
	return w.puts.Write(key, cells)
}

func (w *writer) Close() (int64, error) {
	err := w.puts.Close()
	return w.puts.Bytes, err
}

func (w *writer) Abort() { w.puts.Abort() }

// checkingWriter makes the cells, and drops them.
type checkingWriter struct{ maker *cellMaker }

func (w checkingWriter) Write(row []record.Value) error {
	_, _, err := w.maker.convert(row)
	return err
}

func (checkingWriter) Close() (int64, error) { return 0, nil }

func (checkingWriter) Abort() {}
