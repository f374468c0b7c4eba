package mysql

import (
	"strings"
	"testing"
)

func TestAMarkIsFoundAtAnyPlace(t *testing.T) {
	for length := range 70 {
		for place := range length + 1 {
			for inserted, want := range map[string]bool{"": false, ">": false, "é": false, "\uFFFC": false, "?": true, replacement: true} {
				text := strings.Repeat("a", place) + inserted + strings.Repeat("\x00", length-place)
				if hasMark([]byte(text)) != want {
					t.Errorf("%q: want %v", text, want)
				}
			}
		}
	}
}
