package sbpl

import "testing"

func TestReadableWritesEachAlternativeOnce(t *testing.T) {
	profile := Profile{rules: `(deny file-read* (literal "/x") ; a comment
  (require-all
    (require-any (regex "^/a(/[^/]+)*/k$") (regex "^/b(/[^/]+)*/k$") (regex "^/a(/[^/]+)*/l$") (regex "^/b(/[^/]+)*/l$")
      (regex "^/a(/[^/]+)*/m$") (subpath "/c"))
    (require-not (subpath "/c/d"))))`}
	const want = `(deny file-read* (literal "/x"))
deny file-read*
  require-all
    require-any
      (subpath "/c")
      anywhere under "/a"
      anywhere under "/b"
        (regex "/k$")
        (regex "/l$")
      anywhere under "/a"
        (regex "/m$")
    (require-not (subpath "/c/d"))
`
	if got := profile.Readable(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
