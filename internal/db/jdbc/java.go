package jdbc

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"sqoop/internal/env"
	"sqoop/internal/secret"
)

//go:embed helper/*.java
var sources embed.FS

// jdk is an installed Java, and the environment that it runs in.
type jdk struct {
	// home is empty for the one on PATH.
	home string
	env  env.Env
}

// find returns the path of one of the JDK's programs.
func (j jdk) find(name string) (string, error) {
	var candidates []string
	if j.home != "" {
		name = filepath.Join(j.home, "bin", name)
		candidates = append(candidates, name)
	} else {
		for _, dir := range filepath.SplitList(j.env.Get("PATH")) {
			// A relative entry would run whatever lies in the working directory.
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("this database is read through its JDBC driver, which needs a JDK of version 8 or later, "+
		"and %s was not found; install one, such as default-jdk-headless, or correct JAVA_HOME", name)
}

// environment leaves out sqoop's own secrets. It is never nil, which would hand a program this process's environment.
func (j jdk) environment() []string {
	return slices.DeleteFunc(append([]string{}, j.env...), secret.IsOwnVariable)
}

// helperJar compiles the helper once for each user and version.
func (j jdk) helperJar(ctx context.Context, cacheDir string) (string, error) {
	names, err := fs.Glob(sources, "helper/*.java")
	digest := sha256.New()
	for _, name := range names {
		source, _ := sources.ReadFile(name)
		digest.Write(source)
	}
	jar := filepath.Join(cacheDir, fmt.Sprintf("helper-%.8x.jar", digest.Sum(nil)))
	if _, missing := os.Stat(jar); missing == nil || err != nil {
		return jar, err
	}
	javac, err := j.find("javac")
	if err != nil {
		return "", err
	}
	if err := j.compile(ctx, javac, names, jar); err != nil {
		return "", fmt.Errorf("cannot build the Java helper in %s: %w; %s names another directory", cacheDir, err, CacheKey)
	}
	return jar, nil
}

func (j jdk) compile(ctx context.Context, javac string, names []string, jar string) error {
	if err := os.MkdirAll(filepath.Dir(jar), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(jar), "build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	classes := filepath.Join(work, "classes")
	if err := cmp.Or(os.CopyFS(work, sources), os.Mkdir(classes, 0o700)); err != nil {
		return err
	}
	flags := []string{"-source", "8", "-target", "8", "-nowarn", "-proc:none", "-cp", "classes", "-d", "classes"}
	command := exec.CommandContext(ctx, javac, append(flags, names...)...)
	command.Dir = work
	command.Env = j.environment()
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %.500s", javac, err, withoutEchoes(string(output)))
	}
	draft, err := os.Create(filepath.Join(work, "jar"))
	if err != nil {
		return err
	}
	archive := zip.NewWriter(draft)
	if err := cmp.Or(archive.AddFS(os.DirFS(classes)), archive.Close(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), jar)
}
