package s3

import (
	"os"
	"path/filepath"
	"testing"

	"sqoop/internal/env"
)

func keysWithID(id string) string {
	return "aws_access_key_id = " + id + "\naws_secret_access_key = secret\n"
}

// The order is that of Amazon's own tools.
func TestWhichKeysOfAnEnvironmentCount(t *testing.T) {
	const command = `credential_process = echo {"AccessKeyId":"command","SecretAccessKey":"secret"}` + "\n"
	etl := env.Env{"AWS_PROFILE=etl"}
	for name, c := range map[string]struct {
		env                 env.Env
		config, credentials string
		want                string
	}{
		"none": {},
		"variables before files": {
			env:         env.Env{"AWS_ACCESS_KEY_ID=variable", "AWS_SECRET_ACCESS_KEY=secret"},
			credentials: "[default]\n" + keysWithID("credentials"),
			want:        "variable",
		},
		"older variables": {env: env.Env{"AWS_ACCESS_KEY=old", "AWS_SECRET_KEY=secret"}, want: "old"},
		"credentials before config": {
			config:      "[default]\n" + keysWithID("config"),
			credentials: "[default]\n" + keysWithID("credentials"),
			want:        "credentials",
		},
		"indented keys after an empty setting": {
			credentials: "[default]\naws_session_token =\n  aws_access_key_id = own\n  aws_secret_access_key = secret\n",
			want:        "own",
		},
		"damaged credentials":   {config: "[default]\n" + keysWithID("config"), credentials: "[default\n"},
		"config alone":          {config: "[default]\n" + keysWithID("config"), want: "config"},
		"a profile":             {env: etl, credentials: "[default]\n" + keysWithID("other") + "[etl]\n" + keysWithID("own"), want: "own"},
		"a profile in config":   {env: etl, config: "[etl]\n" + keysWithID("other") + "[profile etl]\n" + keysWithID("own"), want: "own"},
		"a missing profile":     {env: etl, credentials: "[default]\n" + keysWithID("other")},
		"a command":             {config: "[default]\n" + command, credentials: "[default]\n", want: "command"},
		"keys before a command": {config: "[default]\n" + keysWithID("config"), credentials: "[default]\n" + command, want: "config"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("AWS_ACCESS_KEY_ID", "of the process")
			t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
			home := t.TempDir()
			if err := os.Mkdir(filepath.Join(home, ".aws"), 0o700); err != nil {
				t.Fatal(err)
			}
			for file, text := range map[string]string{"config": c.config, "credentials": c.credentials} {
				if err := os.WriteFile(filepath.Join(home, ".aws", file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			got := ""
			chain, err := awsCredentials(append(env.Env{"HOME=" + home, "AWS_EC2_METADATA_DISABLED=true"}, c.env...))
			if err == nil {
				keys, _ := chain.GetWithContext(nil)
				got = keys.AccessKeyID
			}
			if got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
