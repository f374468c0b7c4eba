package format

import (
	"io"

	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
)

func textFields(columns []record.Column, _ func(int) field.Rules) ([]field.Field, error) {
	return field.AsTheyAre(columns), nil
}

// textWriter is the Writer of text.
type textWriter struct {
	*text.Writer
	stream io.Closer
}

func newTextWriter(s Spec, out io.Writer, losses *record.LossCounter) (Writer, error) {
	stream, err := s.Codec.NewFileWriter(out)
	if err != nil {
		return nil, err
	}
	return &textWriter{Writer: text.NewWriter(stream, s.Columns(), s.Text, s.Zone, losses), stream: stream}, nil
}

// Close ends the codec's stream too.
func (w *textWriter) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	return w.stream.Close()
}

func openText(r *Reader, stream io.Reader) error {
	plain, err := r.Codec.NewReader(stream)
	if err != nil {
		return err
	}
	r.Scanner = text.NewScanner(plain, r.Text)
	if columns := r.Columns(); len(columns) > 0 {
		r.next = r.Scanner.Rows(text.NewParser(columns, r.Text, r.Zone))
	}
	return nil
}
