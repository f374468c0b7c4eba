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
)

//go:embed helper/*.java
var sources embed.FS

// findProgram looks in a JDK's directory, or on PATH without one.
func findProgram(home, name string) (string, error) {
	if home != "" {
		name = filepath.Join(home, "bin", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("this database is read through its JDBC driver, which needs a JDK of version 8 or later, and %s was not found; "+
			"install one, such as default-jdk-headless, or correct JAVA_HOME", name)
	}
	return path, nil
}

// helperJar compiles the helper once for each user and version.
func helperJar(ctx context.Context, javaHome, cacheDir string) (string, error) {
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
	javac, err := findProgram(javaHome, "javac")
	if err != nil {
		return "", err
	}
	if err := compile(ctx, javac, names, jar); err != nil {
		return "", fmt.Errorf("cannot build the Java helper in %s: %w; %s names another directory", cacheDir, err, CacheKey)
	}
	return jar, nil
}

func compile(ctx context.Context, javac string, names []string, jar string) error {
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
	command := exec.CommandContext(ctx, javac, append([]string{"-source", "8", "-target", "8", "-nowarn", "-proc:none", "-cp", "classes", "-d", "classes"}, names...)...)
	command.Dir = work
	command.Env = environment()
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
