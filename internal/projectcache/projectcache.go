// Package projectcache names, lists and removes the directories that cache_dir() and state_dir() give to sandboxes.
//
// Beside each cache of a run lies a record, which the sandbox does not see. It holds the text whose
// digest names the cache, so a false one is never believed. A run keeps it locked, and its time is the last use.
package projectcache

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Kind is the directory, in the home directory, that holds one for each project.
type Kind string

// The kinds.
const (
	// Caches are those of cache_dir().
	Caches Kind = ".cache/cordonc"
	// States are those of state_dir(). They hold logins and histories, which cannot be fetched again.
	States Kind = ".local/state/cordonc"
)

// The cache of a portable script is scripts/PROJECT/scriptCache.
const scripts, scriptCache = "scripts", "@cordonc-cache"

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-0-9a-z]*-[0-9a-f]{24}$`) })

// Top returns the directory of all of this kind.
func (k Kind) Top(home string) string { return path.Join(home, string(k)) }

// String returns "cache" or "state".
func (k Kind) String() string { return lists.Either(k == States, "state", "cache") }

// MarshalText returns what String does.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// Project is what has a cache: a current directory, and a policy's directory. Neither path has links.
type Project struct {
	Dir       string `json:"project,omitempty"`
	PolicyDir string `json:"policy_dir,omitempty"`
}

func (p Project) record() string { return p.PolicyDir + "\x00" + p.Dir }

// Name returns the cache's path below [Kind.Top].
func (p Project) Name() string {
	label := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(path.Base(p.Dir)))
	digest := sha256.Sum256([]byte(p.record()))
	return fmt.Sprintf("%.32s-%x", label, digest[:12])
}

// BelongsTo reports whether runs were in dir, or below it under a policy there.
func (p Project) BelongsTo(dir string) bool {
	return p.Dir == dir || p.PolicyDir == dir && paths.Within(p.Dir, dir)
}

// ScriptName is Name for a portable script. No POSIX tool has a digest that is safe, so it holds the whole path.
func (p Project) ScriptName() string { return path.Join(scripts, p.PolicyDir, scriptCache) }

func recordOf(cache string) string {
	return path.Join(path.Dir(cache), "."+path.Base(cache)+".project")
}
