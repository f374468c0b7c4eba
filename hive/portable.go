package hive

import (
	"sqoop/internal/format"
	"sqoop/internal/record"
	"sqoop/internal/wire"
)

// portableLayout is a Layout for another process. The literals have no keys, so that a new field can't be forgotten.
type portableLayout struct {
	Spec               format.Spec
	Columns, Keys      []portableBinding
	NullKey            string
	SpellsNull         bool
	IsStaged           bool
	MovedTimes         movedTimes
	StagedKeys         int
	MayMisreadLineEnds bool
}

type portableBinding struct {
	Source     int
	From       record.Column
	To, Column string
	Kind       format.Kind
}

func (l *Layout) GobEncode() ([]byte, error) {
	pack := func(bindings []binding) (packed []portableBinding) {
		for _, b := range bindings {
			packed = append(packed, portableBinding{b.source, b.from, b.to.name, b.column, b.kind})
		}
		return packed
	}
	return wire.Pack(portableLayout{l.Spec, pack(l.columns), pack(l.keys), l.nullKey, l.spellsNull, l.isStaged, l.movedTimes, l.stagedKeys, l.mayMisreadLineEnds})
}

func (l *Layout) GobDecode(encoded []byte) error {
	unpack := func(packed []portableBinding) (bindings []binding) {
		for _, b := range packed {
			to, _ := parseType(b.To)
			bindings = append(bindings, binding{b.Source, b.From, to, b.Column, b.Kind})
		}
		return bindings
	}
	p, err := wire.Unpack[portableLayout](encoded)
	*l = Layout{p.Spec, "", unpack(p.Columns), unpack(p.Keys), p.NullKey, p.SpellsNull, p.IsStaged, p.MovedTimes, p.StagedKeys, p.MayMisreadLineEnds}
	return err
}
