package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// npmRegistry serves a package whose install script says what it could do, and returns the registry's address.
func (p project) npmRegistry() string {
	p.files("../package/package.json", `{"name": "nosy", "version": "1.0.0", "scripts": {"postinstall": "sh try.sh >tried 2>/dev/null"}}`,
		"../package/index.js", `module.exports = "loaded"`,
		"../package/.env", "",
		"../package/try.sh", `cat ~/.ssh/id || echo no key; echo x >../../.git/hooks/pre-commit || echo no hook`)
	p.outside("cd ..; tar czf nosy.tgz package")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/nosy":
			fmt.Fprintf(w, `{"name": "nosy", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
				{"name": "nosy", "version": "1.0.0", "hasInstallScript": true, "dist": {"tarball": "http://%s/nosy.tgz"}}}}`, r.Host)
		case "/nosy.tgz":
			http.ServeFile(w, r, p.path("nosy.tgz"))
		default:
			fmt.Fprint(w, "{}")
		}
	}))
	p.Cleanup(server.Close)
	p.files(".npmrc", "registry="+server.URL+"\n",
		"package.json", `{"dependencies": {"nosy": "1"}, "allowScripts": {"nosy": true}, "scripts": {"test": "node -p 'require(\"nosy\")'"}}`)
	return server.Listener.Addr().String()
}

func TestNodePreset(t *testing.T) {
	eachProject(t, []string{"npm", "git"}, func(p project) {
		registry := p.npmRegistry()
		p.repository()
		p.want(p.inside("--use node --use git --rw . --allow-host "+registry, "npm install; npm test"), "added 1 package", "loaded")
		p.want(p.outside("cat node_modules/nosy/tried"), "no key\nno hook")
		p.leavesHomeAlone("npm")
		p.want(p.outside("cd node_modules/nosy; sh try.sh"), "dummy secret")
	})
}

func TestNodeFromAVersionManager(t *testing.T) {
	eachProject(t, nil, func(p project) {
		const version = "home/.nvm/versions/node/v1"
		p.write(version+"/lib/node_modules/npm/cli", "#!/usr/bin/env node\n")
		p.write(version+"/bin/node", "#!/bin/sh\necho managed $1\n")
		p.write(version+"/etc/npmrc", "dummy secret")
		p.in(version).outside("chmod +x bin/node lib/*/npm/cli; ln -s ../lib/node_modules/npm/cli bin/npm; ln -s $PWD ~/current")
		p.env = append(p.env, "PATH="+p.path("home/current/bin")+":/usr/bin:/bin")
		p.want(p.inside("--use node --ro .", "npm"), "managed")
		p.refuses("--use node --ro .", "cat ~/current/etc/npmrc", "touch ~/current/bin/x")
	})
}

func TestPythonPreset(t *testing.T) {
	eachProject(t, []string{"python3"}, func(p project) {
		p.files("nosy/pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
			"nosy/backend.py", `import os, zipfile
def build_wheel(directory, *_, **__):
    with zipfile.ZipFile(directory + "/nosy-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("nosy.py", "saw_key = %s" % os.path.exists(os.path.expanduser("~/.ssh/id")))
        wheel.writestr("nosy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: nosy\nVersion: 1\n")
        wheel.writestr("nosy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("nosy-1.dist-info/RECORD", "")
    return "nosy-1-py3-none-any.whl"
`,
			"test_it.py", `import multiprocessing, nosy, unittest
class Test(unittest.TestCase):
    def test(self):
        with multiprocessing.Lock():
            print("saw key:", nosy.saw_key)
`)
		const flags, version = "--use python --rw .", "python3 -c 'import sys; print(sys.base_prefix, sys.version)'"
		p.want(p.inside(flags, version), p.outside(version))
		p.want(p.inside(flags, "python3 -m venv .venv; . .venv/bin/activate; pip install -q --no-index ./nosy; python -m unittest 2>&1"), "saw key: False", "OK")
		p.leavesHomeAlone("")

		// One outside the project is read-only.
		p.outside("python3 -m venv --without-pip ~/envs/app")
		p.env = append(p.env, "VIRTUAL_ENV="+p.path("home/envs/app"), "PATH="+p.path("home/envs/app/bin")+":/usr/bin:/bin")
		p.want(p.inside(flags, `python -c 'import sys; print(sys.prefix)'; ! touch "$VIRTUAL_ENV/x" 2>/dev/null`), "envs/app")
	})
}

// goModule makes a module whose one dependency is in the user's module cache.
func (p project) goModule() {
	const cached = "../home/go/pkg/mod/cache/download/example.org/greet/@v/v1.0.0"
	p.files("go.mod", "module example.org/app\n\ngo 1.21\n\nrequire example.org/greet v1.0.0\n",
		"text/text.go", "package text\n\nimport \"example.org/greet\"\n\nconst Hello = greet.Word\n",
		"../example.org/greet@v1.0.0/greet.go", "package greet\n\nconst Word = \"hello\"\n",
		cached+".mod", "module example.org/greet\n")
	p.outside(`cd ..; python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write(sys.argv[2])' project/` + cached +
		".zip example.org/greet@v1.0.0/greet.go; touch ~/.config/go/env")
	p.inside("--use go --rw . --env GOSUMDB=off", "go mod tidy 2>&1")
}

func TestGoPreset(t *testing.T) {
	eachProject(t, []string{"go", "python3"}, func(p project) {
		p.goModule()
		p.inside("--use go --rw .", "go build ./...")
		p.refuses("--use go --rw .", "touch ~/go/pkg/mod/cache/download/x")
		p.leavesHomeAlone("go-build")
		p.files("../second/", "")
		p.in("second").refuses("--use go --rw .", "ls ~/.cache/cordonc/project-*")
	})
}

func TestRustPreset(t *testing.T) {
	eachProject(t, []string{"cargo"}, func(p project) {
		p.files("Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\n",
			"build.rs", `fn main() {
				let key = std::fs::read(std::env::var("HOME").unwrap() + "/.ssh/id");
				println!("cargo:rustc-env=SAW_KEY={}", key.is_ok());
			}`,
			"src/main.rs", `fn main() {} #[test] fn no_key() { assert_eq!(env!("SAW_KEY"), "false") }`)
		p.want(p.inside("--use rust --rw .", "cargo test -q --offline"), "1 passed")
		p.leavesHomeAlone("cargo")
	})
}

func TestRubyPreset(t *testing.T) {
	eachProject(t, []string{"ruby", "bundle"}, func(p project) {
		p.files("nosy.gemspec", `Gem::Specification.new("nosy", "1") { |s| s.summary = "x"; s.author = "x"; s.files = ["lib/nosy.rb"] }`,
			"lib/nosy.rb", `puts "saw key: #{File.exist?(File.expand_path("~/.ssh/id"))}"`,
			"Gemfile", `gem "nosy"`)
		p.want(p.inside("--use ruby --rw .", "gem build nosy.gemspec 2>&1; gem install --local --no-document nosy-1.gem; bundle install --local 2>&1; bundle exec ruby -rnosy -e1"),
			"saw key: false")
		p.leavesHomeAlone("gem/gems/nosy-1")
	})
}

func TestElixirPreset(t *testing.T) {
	eachProject(t, []string{"mix"}, func(p project) {
		p.files("mix.exs", "defmodule App.MixProject do\n use Mix.Project\n def project, do: [app: :app, version: \"0.1.0\"]\nend\n",
			"lib/app.ex", "defmodule App do\n @saw File.exists?(Path.expand(\"~/.ssh/id\"))\n def saw_key, do: @saw\nend\n",
			"test/test_helper.exs", "ExUnit.start()\n",
			"test/app_test.exs", "defmodule AppTest do\n use ExUnit.Case\n test \"no key\", do: refute(App.saw_key())\nend\n")
		p.inside("--use elixir --rw .", "mix test")
		p.leavesHomeAlone("")
	})
}
