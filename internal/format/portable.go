package format

import (
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
	"sqoop/internal/wire"
)

// portableSpec is a Spec for another process. The literals have no keys, so that a new field can't be forgotten.
type portableSpec struct {
	Kind          Kind
	Codec         codec.Codec
	Schema        field.Schema
	Zone          record.PortableZone
	Text          text.Options
	RowGroupBytes int64
}

func (s Spec) GobEncode() ([]byte, error) {
	return wire.Pack(portableSpec{s.Kind, s.Codec, s.Schema, record.NewPortableZone(s.Zone), s.Text, s.RowGroupBytes})
}

// GobDecode leaves out how to read others' files, since the other process only writes.
func (s *Spec) GobDecode(encoded []byte) error {
	p, err := wire.Unpack[portableSpec](encoded)
	*s = Spec{p.Kind, p.Codec, p.Schema, p.Zone.Load(), p.Text, p.RowGroupBytes, nil, false}
	return err
}
