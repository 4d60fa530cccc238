package serve

import (
	"fmt"
	"path"
	"strings"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// BotNames names the scripts at these absolute paths. A name is the file's without its extension, or for
// index.js that of its directory. Those that would be the same are paths from the directory that they share.
func BotNames(scripts []string) ([]string, error) {
	stems := lists.Map(scripts, func(script string) string {
		return strings.TrimSuffix(strings.TrimSuffix(script, path.Ext(script)), "/index")
	})
	names := make([]string, len(scripts))
	for i, stem := range stems {
		if strings.Trim(stem[strings.LastIndex(stem, "/")+1:], ".") == "" {
			return nil, fmt.Errorf("%s gives its bot no name", scripts[i])
		}
		shared := path.Dir(stem)
		for _, other := range stems {
			for strings.EqualFold(path.Base(stem), path.Base(other)) && !paths.Within(path.Dir(other), shared) && shared != "/" {
				shared = path.Dir(shared)
			}
		}
		names[i] = strings.TrimPrefix(stem[len(shared):], "/")
		// A name is also the bot's directory, on a file system that may ignore case.
		for j, other := range names[:i] {
			switch a, b := strings.ToLower(names[i]), strings.ToLower(other); {
			case a == b:
				return nil, fmt.Errorf("two scripts have the name %q: %s and %s", other, scripts[j], scripts[i])
			case paths.Within(a, b) || paths.Within(b, a):
				return nil, fmt.Errorf("the bots %q and %q would share URLs and files; rename %s or %s", other, names[i], scripts[j], scripts[i])
			}
		}
	}
	return names, nil
}
