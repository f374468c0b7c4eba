package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sqoop/internal/testenv"
)

var (
	markdownLink     = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	markdownCodeSpan = regexp.MustCompile("`[^`\n]*`")
	// GitHub drops these characters when it makes an anchor of a heading.
	droppedFromAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksInTheManualResolve(t *testing.T) {
	for _, page := range manualPages(t) {
		prose := markdownCodeSpan.ReplaceAllString(readProse(t, page), "")
		for _, match := range markdownLink.FindAllStringSubmatch(prose, -1) {
			link := match[1]
			if strings.Contains(link, "://") {
				continue
			}
			if err := resolveLink(t, page, link); err != nil {
				t.Errorf("%s links to %s: %v", strings.TrimPrefix(page, testenv.Path()+"/"), link, err)
			}
		}
	}
}

// manualPages returns the Markdown files at the top of the repository and under docs.
func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(testenv.Path("*.md"))
	testenv.Must(t, err)
	err = filepath.WalkDir(testenv.Path("docs"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, path)
		}
		return err
	})
	testenv.Must(t, err)
	return pages
}

// readProse returns a page without its fenced blocks, in which a comment could look like a heading.
func readProse(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	testenv.Must(t, err)
	return fencedBlockPattern.ReplaceAllString(string(content), "")
}

func resolveLink(t *testing.T, page, link string) error {
	t.Helper()
	path, anchor, hasAnchor := strings.Cut(link, "#")
	target := page
	if path != "" {
		target = filepath.Join(filepath.Dir(page), path)
	}
	if _, err := os.Stat(target); err != nil {
		return err
	}
	if hasAnchor && !headingAnchors(readProse(t, target))[anchor] {
		return fmt.Errorf("no heading has the anchor %q", anchor)
	}
	return nil
}

// headingAnchors returns the anchors that GitHub gives a page. A repeated heading gets -1, -2 and so on.
func headingAnchors(prose string) map[string]bool {
	anchors := map[string]bool{}
	for _, match := range markdownHeading.FindAllStringSubmatch(prose, -1) {
		base := droppedFromAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
		base = strings.ReplaceAll(base, " ", "-")
		anchor := base
		for n := 1; anchors[anchor]; n++ {
			anchor = fmt.Sprintf("%s-%d", base, n)
		}
		anchors[anchor] = true
	}
	return anchors
}
