package format

import (
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
	"sqoop/internal/wire"
)

// portableSpec is a Spec for another process. It leaves out how to read others' files, since that process only writes.
type portableSpec struct {
	Kind          Kind
	Codec         codec.Codec
	Schema        field.Schema
	Zone          record.PortableZone
	Text          text.Options
	RowGroupBytes int64
}

func (s Spec) GobEncode() ([]byte, error) {
	return wire.Pack(portableSpec{
		Kind:          s.Kind,
		Codec:         s.Codec,
		Schema:        s.Schema,
		Zone:          record.NewPortableZone(s.Zone),
		Text:          s.Text,
		RowGroupBytes: s.RowGroupBytes,
	})
}

func (s *Spec) GobDecode(encoded []byte) error {
	p, err := wire.Unpack[portableSpec](encoded)
	*s = Spec{
		Kind:          p.Kind,
		Codec:         p.Codec,
		Schema:        p.Schema,
		Zone:          p.Zone.Load(),
		Text:          p.Text,
		RowGroupBytes: p.RowGroupBytes,
	}
	return err
}
