package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/magiconair/properties"
	"golang.org/x/term"

	"sqoop/internal/storage/locate"
	"sqoop/internal/textfile"
	"sqoop/internal/warning"
)

// password takes the safest of the sources that were given.
func (in *invocation) password(ctx context.Context) (string, error) {
	if in.Has("password") && (in.job == nil || in.job.typedPassword) {
		in.log.Warnf(warning.Password, "Setting your password on the command-line is insecure. Consider using -P instead.")
	}
	switch {
	case in.Has("password-file"):
		return in.readPasswordFile(ctx)
	case in.Has("password-alias"):
		return in.lookUpPassword(ctx)
	case in.Has("P"):
		return askPassword(ctx)
	case in.Has("password"):
		return in.Value("password"), nil
	case strings.Contains(strings.ToLower(in.Value("connect")), "password="):
		return "", nil // the URL's is meant for this database, and the variable may not be
	}
	password, isSet := os.LookupEnv("SQOOP_PASSWORD")
	switch {
	case isSet || in.job == nil || !in.job.NeedsPassword:
		return password, nil
	case term.IsTerminal(int(os.Stdin.Fd())):
		return askPassword(ctx)
	default:
		return "", fmt.Errorf("the job %s has no stored password, and there is no terminal to ask on; %s", in.job.Name, passwordRemedy)
	}
}

func (in *invocation) readPasswordFile(ctx context.Context) (string, error) {
	const loaderKey = "org.apache.sqoop.credentials.loader.class"
	if !strings.HasSuffix(in.conf.String(loaderKey, ".FilePasswordLoader"), ".FilePasswordLoader") {
		return "", fmt.Errorf("%s is not supported: the password file must be plain text", loaderKey)
	}
	locator := locate.New(ctx, in.hadoopClient())
	defer locator.Close()
	at, err := locator.Locate(in.Value("password-file"))
	if err != nil {
		return "", fmt.Errorf("cannot read the password file: %w", err)
	}
	file, err := at.FS.Open(ctx, at.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the password file %s does not exist; a path follows fs.defaultFS unless it starts with file:// or hdfs://", at)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the password file: %w", err)
	}
	defer file.Close()
	text, err := textfile.Read(file)
	if err != nil {
		return "", fmt.Errorf("cannot read the password file %s: %w", at, err)
	}
	text = strings.TrimRight(text, "\r\n")
	if strings.Contains(text, "\n") {
		return "", fmt.Errorf("the password file %s has several lines; it must hold the password alone", at)
	}
	return text, nil
}

func (in *invocation) lookUpPassword(ctx context.Context) (string, error) {
	locator := locate.New(ctx, in.hadoopClient())
	defer locator.Close()
	alias := in.Value("password-alias")
	providers := in.conf.String(locate.ProviderKey, "")
	switch password, err := locator.Secret(alias); {
	case err != nil || password != "":
		return password, err
	case providers == "":
		return "", fmt.Errorf("--password-alias needs a credential store; add -D %s=jceks://hdfs/PATH", locate.ProviderKey)
	default:
		return "", fmt.Errorf("the alias %s is not in %s, or that does not exist; check with 'hadoop credential list'", alias, providers)
	}
}

// askPassword prompts on a terminal. Without one it takes a line that is piped in, and never waits long for it.
func askPassword(ctx context.Context) (string, error) {
	const pipeTimeout = 5 * time.Second
	errNoInput := errors.New("-P got no password, and there is no terminal to ask on; use --password-file or SQOOP_PASSWORD")
	type answer struct {
		text string
		err  error
	}
	answers := make(chan answer, 1)
	var impatient <-chan time.Time
	stdin := int(os.Stdin.Fd())
	if state, err := term.GetState(stdin); err == nil {
		fmt.Fprint(os.Stderr, "Enter password: ")
		defer fmt.Fprintln(os.Stderr)
		defer term.Restore(stdin, state) //nolint:errcheck // for a signal at the prompt, which leaves the echo off
		go func() {
			text, err := term.ReadPassword(stdin)
			answers <- answer{string(text), err}
		}()
	} else {
		impatient = time.After(pipeTimeout)
		go func() {
			if line, _ := bufio.NewReader(os.Stdin).ReadString('\n'); line != "" {
				answers <- answer{text: strings.TrimRight(line, "\r\n")}
			} else {
				answers <- answer{err: errNoInput}
			}
		}()
	}
	select {
	case got := <-answers:
		return got.text, got.err
	case <-impatient:
		return "", errNoInput
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// urlParams reads --connection-param-file.
func (in *invocation) urlParams() (map[string]string, error) {
	if !in.Has("connection-param-file") {
		return nil, nil
	}
	name := in.Value("connection-param-file")
	text, err := textfile.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the connection parameters: %w", err)
	}
	// Java reads these as ISO 8859-1, and substitutes nothing.
	loaded, err := (&properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}).LoadBytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid .properties file; check its backslashes", name)
	}
	return loaded.Map(), nil
}
