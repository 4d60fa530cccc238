package lang_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
)

func dependences(t *testing.T, text string) []string {
	t.Helper()
	h := host.Reference(host.Linux, host.AMD64)
	h.Env = map[string]string{"CI": "true", "SDK": "/private"}
	loader := lang.NewLoader(lang.Options{Host: h, ReadFile: func(string) ([]byte, error) { return []byte(text), nil }})
	if _, err := loader.File("policy.hcl"); err != nil {
		t.Fatal(err)
	}
	lines, err := loader.Dependences()
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestDependences(t *testing.T) {
	want := []string{
		`limits.memory (var.memory or "1GB")`,
		`program "make": read_only optional("${env("SDK", "/opt")}/bin")`,
		`read_write "a" unless (env("CI", "") == "true")`,
		`read_write "b" unless (env("CI", "") == "true")`,
		`use "git" { "git_write" = false }`,
	}
	for _, text := range []string{`
		variable "memory" { default = "1GB" }
		use "git" { git_write = false }
		read_write = env("CI", "") == "true" ? [] : ["a", "b"]
		read_only = [path.root, "/usr"]
		program "make" { read_only = [optional("${env("SDK", "/opt")}/bin")] }
		limits { memory = var.memory }`, `
		limits { memory = var.memory } # the same
		locals {
		  ci  = "true" == env("CI", "")
		  sdk = env("SDK", "/opt")
		}
		program "make" { read_only = optional([for name in ["bin"] : "${local.sdk}/${name}"]) }
		read_write = concat(["c"], local.ci ? [] : ["b", "a"])
		use "git" { git_write = !true }
		variable "memory" { default = "1GB" }`,
	} {
		if diff := cmp.Diff(want, dependences(t, text)); diff != "" {
			t.Error(diff)
		}
	}
}
