package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"sqoop/internal/args"
	"sqoop/internal/tools"
)

// manCommand is for packagers.
var manCommand = &cobra.Command{
	Use:    "man DIR",
	Short:  "Write the man pages",
	Hidden: true,
	Args:   cobra.ExactArgs(1),
	RunE: func(_ *cobra.Command, dir []string) error {
		for name, page := range manPages() {
			if err := os.WriteFile(filepath.Join(dir[0], name+".1"), []byte(page), 0o666); err != nil {
				return err
			}
		}
		return nil
	},
}

const exitStatus = "The exit status is 0 on success, and 1 on any failure."

var roff = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "…", "...").Replace

func manPages() map[string]string {
	start := func(name, short, usage string) *strings.Builder {
		page := &strings.Builder{}
		fmt.Fprintf(page, ".TH %s 1 \"\" \"sqoop %s\"\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.nf\n%s\n.fi\n",
			strings.ToUpper(name), version(), roff(name), roff(short), roff(strings.ReplaceAll(usage, "\n  ", "\n")))
		return page
	}
	pages := map[string]string{}
	index := start("sqoop", summary, "sqoop TOOL [FLAGS]")
	index.WriteString(".SH TOOLS\n")
	for _, t := range tools.All() {
		name := "sqoop-" + t.Flags.Name
		fmt.Fprintf(index, ".TP\n.BR %s (1)\n%s\n", roff(name), roff(t.Short))
		page := start(name, t.Short, t.Usage)
		fmt.Fprintf(page, ".SH EXAMPLES\n.nf\n%s\n.fi\n.SH OPTIONS\n", roff(strings.Trim(t.Examples, "\n")))
		for _, group := range t.Flags.Groups {
			if group.Status != args.Works {
				continue
			}
			fmt.Fprintf(page, ".SS %s\n", roff(group.Title))
			for _, flag := range group.Flags {
				fmt.Fprintf(page, ".TP\n.B %s\n\\&%s\n", roff(flag.Synopsis()), roff(flag.Help))
			}
		}
		fmt.Fprintf(page, ".SH EXIT STATUS\n%s\n.SH SEE ALSO\n.BR sqoop (1)\n", exitStatus)
		pages[name] = page.String()
	}
	pages["sqoop"] = index.String() + ".SH SEE ALSO\nThe manual in share/doc/sqoop, beside these pages.\n"
	return pages
}
