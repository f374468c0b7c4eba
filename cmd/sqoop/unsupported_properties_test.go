package main

import (
	"strings"
	"testing"

	"sqoop/internal/testenv"
)

func TestAPropertyThatWouldChangeTheDataIsRefused(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const oracle = "--connect jdbc:oracle:thin:@127.0.0.1:1/x --table t "
	s.fails(demo+"-Doraoop.import.partitions=p1", "oraoop.import.partitions", "--where")
	s.fails("sqoop export -Doraoop.export.merge=true "+oracle+"--export-dir in --update-key id", "oraoop.export.merge", "allowinsert")
	s.fails("sqoop merge -Dmapreduce.input.pathFilter.class=a.B --new-data a --onto b --target-dir c --merge-key id --columns id", "pathFilter", "glob")
	s.fails("sqoop import --strict -Doraoop.not.yet.invented=1 "+oracle, "oraoop.not.yet.invented", "--allow ignored-property")

	site := testenv.WriteFile(t, "site.xml", "<configuration><property><name>oraoop.import.omit.lobs.and.long</name><value>true</value></property></configuration>")
	s.fails("sqoop import -conf "+site+" "+oracle, "oraoop.import.omit.lobs.and.long")
	for _, harmless := range []string{"-conf " + site, "-Doraoop.chunk.method=ROWID", "-Doraoop.export.merge=false", "-Doraoop.disabled=true -Doraoop.import.partitions=p1"} {
		if _, log := s.ok(demo + "--delete-target-dir " + harmless); strings.Contains(log, "oraoop") {
			t.Errorf("%s:\n%s", harmless, log)
		}
	}
}
