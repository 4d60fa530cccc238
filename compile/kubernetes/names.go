package kubernetes

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
)

const (
	lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"
	// maxLabel is the longest name of a container or volume, or value of a label. maxName is that of any other object, or a Secret's key.
	maxLabel, maxName = 63, 253
)

var (
	nameFlag   = diag.Label("command line", "--name")
	imageFlag  = diag.Label("command line", "--image")
	volumeFlag = diag.Label("command line", "--volume")
)

// nameOf returns the name of the Pod and its container, which defaults to the image's.
func nameOf(launch compile.Launch) (string, diag.List) {
	name := launch.Name
	if name == "" && launch.Image == "" {
		return "", diag.List{diag.Errorf(diag.Range{}, "a patch needs the name of its Deployment").WithHint("add --name NAME")}
	} else if name == "" {
		repository, _, _ := strings.Cut(launch.Image, "@")
		name, _, _ = strings.Cut(path.Base(repository), ":")
	}
	if !isLabel(name) || len(name) > maxLabel {
		return name, diag.List{diag.Errorf(nameFlag, "%q cannot name a Pod and its container", name).
			WithHint(`give --name at most %d lower-case letters, digits and "-", with no "-" at either end`, maxLabel)}
	}
	return name, nil
}

func checkImage(image string) diag.List {
	switch {
	case image == "":
		return diag.List{diag.Errorf(diag.Range{}, "a Pod needs an image").WithHint("add --image IMAGE")}
	case strings.ContainsFunc(image, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return diag.List{diag.Errorf(imageFlag, "%q is not the name of an image", image)}
	}
	return nil
}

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
