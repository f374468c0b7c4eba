package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"sqoop/internal/tools"
)

// pipeTimeout is how long -P waits for a piped password. A scheduler may leave the input open, and never write to it.
const pipeTimeout = 5 * time.Second

// askPassword prompts on a terminal. Without one it takes a line that is piped in.
func askPassword(ctx context.Context) (string, error) {
	stdin := int(os.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil {
		return awaitPassword(ctx, readPipedPassword, time.After(pipeTimeout))
	}
	fmt.Fprint(os.Stderr, "Enter password: ")
	defer fmt.Fprintln(os.Stderr)
	defer term.Restore(stdin, state) //nolint:errcheck // for a signal at the prompt, which leaves the echo off
	readTyped := func() (string, error) {
		password, err := term.ReadPassword(stdin)
		return string(password), err
	}
	return awaitPassword(ctx, readTyped, nil)
}

func readPipedPassword() (string, error) {
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if line == "" {
		return "", tools.ErrNoPassword
	}
	return strings.TrimRight(line, "\r\n"), nil
}

// awaitPassword calls read in the background, since a read of the input can't be interrupted. The timeout may be nil.
func awaitPassword(ctx context.Context, read func() (string, error), timeout <-chan time.Time) (string, error) {
	type answer struct {
		password string
		err      error
	}
	answers := make(chan answer, 1)
	go func() {
		password, err := read()
		answers <- answer{password: password, err: err}
	}()
	select {
	case got := <-answers:
		return got.password, got.err
	case <-timeout:
		return "", tools.ErrNoPassword
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
