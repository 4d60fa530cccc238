// Package compat holds only tests: that what users stored with a release, and the Go that they wrote for it, keeps its meaning.
//
// Each directory of testdata has files exactly as one release wrote or accepted them; v1 is
// commit a412c35. They are never edited, and are kept in archives so that no search for
// policies or goldens rewrites them. A release that changes a format adds a directory.
package compat
