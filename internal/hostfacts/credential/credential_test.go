package credential

import "testing"

func TestInFile(t *testing.T) {
	for text, want := range map[string]bool{
		"//example.org/:_authToken=dummy":                          true,
		"\ufeff_auth = \"ZHVtbXk=\"\r\n":                           true,
		"; //example.org/:_password=dummy":                         true,
		"_\x00a\x00u\x00t\x00h\x00=\x00x\x00":                      true,
		"_authToken=${TOKEN:-dummy}":                               true,
		"_authToken=${A}dummy":                                     true,
		"x=${//example.org/:_authToken=dummy":                      true,
		"registry=https://ada:dummy@example.org/":                  true,
		"registry=https://example.org/0a1b2c3d4e5f6a7b8c/":         true,
		`"//example.org/:_authToken" "dummy"`:                      true,
		"npmScopes:\n  a:\n    npmAuthToken: dummy":                true,
		"npmAuthIdent:\n  dummy":                                   true,
		"[pypi]\nusername = __token__\npassword = dummy":           true,
		`registry = { url = "https://a.example", token = "dummy"}`: true,
		`BUNDLE_GEMS__EXAMPLE__ORG: "dummy"`:                       true,

		"registry=https://example.org/\n@a:registry=https://example.org/npm/": false,
		"//example.org/:_authToken=${NPM_TOKEN}\nalways-auth=true":            false,
		"auth-type=legacy\n# put the token in NPM_TOKEN":                      false,
		"registry=https://${USER}:${PASSWORD}@example.org/":                   false,
		"a:\n  npmAuthToken: \"${NPM_TOKEN:-}\"\n  npmAlwaysAuth: true":       false,
		"[pypi]\nusername = __token__\npassword =\n[other]":                   false,
		`token = "$NPM_TOKEN"`: false,
		"BUNDLE_PATH: \"vendor\"\nBUNDLE_BUILD__PG: \"--with-x\"": false,
	} {
		if got := InFile(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
