package kubernetes

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"
	// maxLabel is the longest name of a container or volume, or value of a label. maxName is that of any other object, or a Secret's key.
	maxLabel, maxName = 63, 253
)

func isLabel(name string) bool {
	return name != "" && strings.Trim(name, lowerAndDigits+"-") == "" && strings.Trim(name, "-") == name
}

func isObjectName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if !isLabel(label) {
			return false
		}
	}
	return len(name) <= maxName
}

func isSecretKey(name string) bool {
	return len(name) <= maxName && name != "." && !strings.HasPrefix(name, "..") && strings.Trim(name, lowerAndDigits+"ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.") == ""
}

func secretName(workload string) string { return workload + "-env" }

// pathLabel spells a path as a label, such as "var-data". If another path could have that spelling, a digest follows after "--".
// It is part of the names of claims, so a change here would part users from their data.
func pathLabel(p string) string {
	const longest = 40
	words := strings.FieldsFunc(strings.ToLower(p), func(r rune) bool { return !strings.ContainsRune(lowerAndDigits, r) })
	label := strings.Join(words, "-")
	if p == "/"+strings.Join(words, "/") && len(label) <= longest {
		return label
	}
	return strings.TrimLeft(fmt.Sprintf("%.*s--%.5x", longest, label, sha256.Sum256([]byte(p))), "-")
}
