package args

import (
	"errors"
	"fmt"
	"strings"

	"sqoop/internal/textfile"
)

const optionsFile = "options-file"

// ExpandOptionsFiles puts each options file's arguments in its place. A file may name further files.
func ExpandOptionsFiles(arguments []string) ([]string, error) {
	// The bound on their number ends a file that names itself.
	const mostFiles = 100
	tool := Tool{Groups: []Group{{Flags: []Flag{{Name: optionsFile}}}}}
	var expanded []string
	for files := 0; len(arguments) > 0; {
		o := tool.readOption(arguments[0])
		arg := arguments[0]
		arguments = arguments[1:]
		if o.flag == nil {
			expanded = append(expanded, arg)
			continue
		}
		if !o.hasValue {
			if len(arguments) == 0 {
				return nil, errors.New("--options-file needs a value (FILE)")
			}
			o.value = arguments[0]
			arguments = arguments[1:]
		}
		files++
		if files > mostFiles {
			return nil, fmt.Errorf("the options file %s names itself", o.value)
		}
		inFile, err := readOptionsFile(o.value)
		if err != nil {
			return nil, fmt.Errorf("cannot read the options file %s: %w", o.value, err)
		}
		arguments = append(inFile, arguments...)
	}
	return expanded, nil
}

func readOptionsFile(path string) ([]string, error) {
	text, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var arguments []string
	var argument strings.Builder
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		line, continues := strings.CutSuffix(line, `\`)
		argument.WriteString(line)
		if !continues {
			arguments = append(arguments, unquoteLine(argument.String()))
			argument.Reset()
		}
	}
	if argument.Len() > 0 {
		return nil, errors.New(`its last line ends in \, which continues a line; put quotes around a value that ends in one`)
	}
	return arguments, nil
}

func unquoteLine(line string) string {
	if inner, ok := between(line, `"`); ok {
		return inner
	}
	inner, _ := between(line, "'")
	return inner
}
