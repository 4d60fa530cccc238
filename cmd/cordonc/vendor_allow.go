package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/git/lockfile"
)

// repositories are the URLs that the user has named or confirmed.
type repositories []string

func (r *repositories) has(repository string) bool {
	return slices.ContainsFunc(*r, func(url string) bool {
		return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(url, "git::"), "git+"), "/") == repository
	})
}

// confirm asks about a repository that is not yet among them, if there is a terminal.
func (r *repositories) confirm(ctx context.Context, wanted lockfile.Request) bool {
	if r.has(wanted.Repository) {
		return true
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return false
	}
	// In ASCII, so that no letter passes for another.
	fmt.Fprintf(os.Stderr, "%s requires %+q.\nFetch from %+q with your credentials, and keep a copy here? [y/N] ",
		escape.Printable(wanted.By), wanted.Path, wanted.Repository)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			*r = append(*r, wanted.Repository)
			return true
		}
	case <-ctx.Done():
	}
	return false
}
