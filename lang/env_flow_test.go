package lang_test

import (
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
)

func TestEnvCopies(t *testing.T) {
	const module = "variable \"v\" {}\nenv = { A = var.v }"
	for text, copies := range map[string]bool{
		`env = { A = env("T", "") }`:                                             true,
		`env = { "A${env("T", "")}" = "1" }`:                                     true,
		`env = { A = "Bearer ${upper(env("T", ""))}" }`:                          true,
		`env = { A = "%{if true}${env("T", "")}%{endif}" }`:                      true,
		`env = { A = "%{for c in split("", env("T", ""))}${c}-%{endfor}" }`:      true,
		`env = { A = env("T", "") != "" ? env("T") : "none" }`:                   true,
		`env = { for name in ["T"] : name => env(name) if env(name, "") != "" }`: true,
		`env = { A = env("XDG_STATE_HOME", env("T", "")) }`:                      true,
		`env = { A = lookup({}, "k", env("T", "")) }`:                            true,
		`env = { A = ([{ k = env("T", "") }][*].k)[0] }`:                         true,
		`env = { A = -env("T", 1) + 1 }`:                                         true,
		`read_only = ["/srv/${env("T", "")}"]`:                                   true,
		`read_only = [format("/srv/%s", env("T", ""))]`:                          true,
		`loopback_ports = [env("T", 80)]`:                                        true,
		`limits { processes = env("T", 80) }`:                                    true,
		`program "x" { allow_hosts = ["a${env("T", "")}.example.org"] }`:         true,
		"locals { a = { k = env(\"T\", \"\") } }\nenv = { A = local.a.k }":       true,
		"variable \"v\" { default = env(\"T\", \"\") }\nenv = { A = var.v }":     true,
		`use "./m.hcl" { v = env("T", "") }`:                                     true,
		"use \"./m.hcl\" { v = \"\" }\nuse \"./m.hcl\" { v = env(\"T\", \"\") }": true,
		"locals {\na = true ? env(\"T\", \"\") : local.b\nb = local.a\n}\nread_only = [\"/${local.a == \"\"}\"]\nenv = { A = local.b }": true,

		`env = { A = env("T", "") == "" ? "a" : "b" }`:                            false,
		`env = { A = lookup({ k = "a" }, env("T", ""), "b") }`:                    false,
		`env = { A = "${env("HOME", "")}/x", B = env("XDG_CACHE_HOME", "") }`:     false,
		`allow_network = env("T", "") != ""`:                                      false,
		`read_only = [for dir in ["/a"] : dir if env("T", "") != ""]`:             false,
		"locals { a = { k = env(\"T\", \"\"), l = 1 } }\nenv = { A = local.a.l }": false,
		`locals { unused = env("T", "") }`:                                        false,
		`use "rust" {}`:                                                           false,
	} {
		for _, secret := range []string{"", "4711"} {
			h := host.Reference(host.Linux, host.AMD64)
			h.Env = map[string]string{"T": secret, "RUSTUP_TOOLCHAIN": "stable"}
			loader := lang.NewLoader(lang.Options{Host: h, ReadFile: func(name string) ([]byte, error) {
				if filepath.Base(name) == "m.hcl" {
					return []byte(module), nil
				}
				return []byte(text), nil
			}})
			if _, err := loader.File("policy.hcl"); err != nil {
				t.Fatal(err)
			}
			found := loader.EnvCopies()
			if len(found) > 0 != copies || copies && found[0].Contains != (secret != "") {
				t.Errorf("with T=%q, %s\ncopies %+v", secret, text, found)
			}
		}
	}
}
