package yarn

import (
	"maps"
	"os"
	"regexp"
	"strings"

	"sqoop/internal/storage/s3"
)

// taskVariable matches those that decide how the database and the file systems are reached.
// PostgreSQL's include files, since a task that lacks one must fail, and not connect with less care.
var taskVariable = regexp.MustCompile(`^(PG[A-Z_]+|HADOOP_CREDSTORE_PASSWORD|` +
	`AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(DEFAULT_)?REGION|ENDPOINT_URL(_S3)?|EC2_METADATA_DISABLED))$`)

// taskEnvironment is for tasks that write to a URI.
func taskEnvironment(writes string) map[string]string {
	env := map[string]string{}
	if strings.HasPrefix(writes, "s3") {
		maps.Copy(env, s3.ProfileAsVariables())
	}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); taskVariable.MatchString(name) && value != "" {
			env[name] = value
		}
	}
	return env
}
