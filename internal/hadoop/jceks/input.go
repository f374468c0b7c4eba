package jceks

// input reads Java's binary forms. After it has failed, it gives only zeros.
type input struct {
	rest   []byte
	failed bool
	// handles are the parts of a serialised object that it may refer to again.
	handles [][]byte
	// depth counts the classes that are being read.
	depth int
}

func (in *input) take(count int) []byte {
	in.failed = in.failed || count < 0 || count > len(in.rest)
	if in.failed {
		return nil
	}
	taken := in.rest[:count]
	in.rest = in.rest[count:]
	return taken
}

func (in *input) number(size int) (n int) {
	for _, b := range in.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (in *input) text() string { return string(in.take(in.number(2))) }

func (in *input) expect(size, want int) { in.failed = in.number(size) != want || in.failed }

// The tags of Java's object serialisation.
const (
	tagNull, tagReference, tagClass, tagObject, tagString, tagArray, tagEnd = 0x70, 0x71, 0x72, 0x73, 0x74, 0x75, 0x78
	firstHandle                                                             = 0x7e0000
)

// serialised reads an object whose fields are all strings or arrays of bytes, as those of a key are.
func (in *input) serialised() map[string][]byte {
	in.expect(4, 0xaced0005)
	in.expect(1, tagObject)
	in.handles = nil
	names := in.class()
	fields := map[string][]byte{}
	in.handles = append(in.handles, nil)
	for _, name := range names {
		fields[name] = in.value()
	}
	return fields
}

// class returns the fields' names, an ancestor's first.
func (in *input) class() (names []string) {
	// A key's classes have few ancestors, and their fields' types are mere names.
	const mostAncestors, deepest = 16, 4
	in.depth++
	defer func() { in.depth-- }()
	for ancestors := 0; !in.failed; ancestors++ {
		in.failed = ancestors > mostAncestors || in.depth > deepest
		tag := in.number(1)
		switch tag {
		case tagReference:
			in.take(4)
			return names
		case tagClass:
		default:
			in.failed = in.failed || tag != tagNull
			return names
		}
		in.text()
		in.take(8 + 1) // its version and its flags
		in.handles = append(in.handles, nil)
		var own []string
		for left := in.number(2); left > 0 && !in.failed; left-- {
			in.take(1)
			own = append(own, in.text())
			in.value() // the name of the field's type
		}
		in.expect(1, tagEnd)
		names = append(own, names...)
	}
	return nil
}

func (in *input) value() (content []byte) {
	tag := in.number(1)
	switch tag {
	case tagString:
		content = []byte(in.text())
	case tagArray:
		in.class()
		content = in.take(in.number(4))
	case tagReference:
		if handle := in.number(4) - firstHandle; handle >= 0 && handle < len(in.handles) {
			return in.handles[handle]
		}
		fallthrough
	default:
		in.failed = in.failed || tag != tagNull
		return nil
	}
	in.handles = append(in.handles, content)
	return content
}
