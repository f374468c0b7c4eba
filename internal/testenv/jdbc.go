package testenv

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// The engines that are reached through the Java helper. H2 stands in for the three servers that can't run here.
const Derby, H2Oracle, H2SQLServer, H2DB2, PostgresByJDBC = "derby", "h2-Oracle", "h2-MSSQLServer", "h2-DB2", "postgres-jdbc"

// ByJDBC lists them.
var ByJDBC = []string{Derby, H2Oracle, H2SQLServer, H2DB2, PostgresByJDBC}

func newDatabaseByJDBC(t testing.TB, engine string) *Database {
	t.Helper()
	d := &Database{t: t, Engine: engine, Name: Name()}
	switch mode, _ := strings.CutPrefix(engine, "h2-"); engine {
	case PostgresByJDBC:
		d = NewDatabase(t, Postgres)
	case Derby:
		d.URL = fmt.Sprintf("jdbc:derby://127.0.0.1:%s/memory:%s", Need(t, "DERBY_PORT"), d.Name)
		askConsole(t, d.URL+";create=true", "CREATE SCHEMA "+User)
	default:
		d.URL = fmt.Sprintf("jdbc:h2:tcp://127.0.0.1:%s/mem:%s;MODE=%s;DB_CLOSE_DELAY=-1", Need(t, "H2_PORT"), d.Name, mode)
	}
	d.Properties = map[string]string{"sqoop.jdbc.force": "true", "sqoop.jdbc.classpath": Need(t, "JDBC_JARS") + "/*", "sqoop.jdbc.cache.dir": Need(t, "JDBC_CONSOLE")}
	return d
}

// IsInJava reports whether the database is Derby or H2.
func (d *Database) IsInJava() bool { return d.Properties != nil && d.Engine != Postgres }

// console is testdata/jdbc/Console.java. It ends with this process.
var console struct {
	sync.Mutex
	input  io.Writer
	output *bufio.Reader
}

func askConsole(t testing.TB, url, statements string) string {
	t.Helper()
	console.Lock()
	defer console.Unlock()
	if console.input == nil {
		command := exec.Command("java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC",
			"-cp", Need(t, "JDBC_CONSOLE")+":"+os.Getenv("JDBC_JARS")+"/*", "Console", User, Password)
		input, err := command.StdinPipe()
		Must(t, err)
		output, err := command.StdoutPipe()
		Must(t, err)
		Must(t, command.Start())
		console.input = input
		console.output = bufio.NewReader(output)
	}
	_, err := fmt.Fprintf(console.input, "%s\t%s\n", url, strings.ReplaceAll(statements, "\n", " "))
	Must(t, err)
	rows, err := console.output.ReadString(0)
	Must(t, err)
	if failure, _ := console.output.ReadString('\n'); failure != "\n" {
		t.Fatalf("%.300s: %s", statements, failure)
	}
	return strings.TrimSuffix(rows[:len(rows)-1], "\n")
}
