package trust

import "os"

// The variables of OpenSSL, which Go, Ruby, .NET and most of Python and Rust follow too.
const (
	FileVariable = "SSL_CERT_FILE"
	DirVariable  = "SSL_CERT_DIR"
)

// Variable names a file of certificates to some programs.
type Variable struct {
	Name string
	// Adds is true if the file is trusted beside a program's own list, and not in its place.
	Adds bool
	// Optional is true if the program follows one of the other variables while this one is unset.
	Optional bool
	// AlsoFrom is a variable that the program follows only while this one is unset.
	AlsoFrom string
}

// Variables are those that cordonc carries into a sandbox.
var Variables = []Variable{
	{Name: FileVariable},
	{Name: "CURL_CA_BUNDLE"},
	{Name: "GIT_SSL_CAINFO"},
	{Name: "REQUESTS_CA_BUNDLE"},
	{Name: "CARGO_HTTP_CAINFO"},
	{Name: "AWS_CA_BUNDLE"},
	{Name: "HEX_CACERTS_PATH"},
	{Name: "HTTPLIB2_CA_CERTS"},
	{Name: "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE"},
	{Name: "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"},
	// A cafile in an npmrc would take the place of NODE_EXTRA_CA_CERTS, and only this variable wins over it.
	{Name: "npm_config_cafile", AlsoFrom: "NODE_EXTRA_CA_CERTS"},
	{Name: "NODE_EXTRA_CA_CERTS", Adds: true},
	{Name: "DENO_CERT", Adds: true},
	{Name: "NIX_SSL_CERT_FILE", Optional: true},
	{Name: "PIP_CERT", Optional: true},
	{Name: "NPM_CONFIG_CAFILE", Optional: true},
	{Name: "CODEX_CA_CERTIFICATE", Optional: true, Adds: true},
}

// systemFiles are where Debian, Fedora, openSUSE, and Alpine or macOS keep their bundle.
var systemFiles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// SystemFile returns the path of the system's bundle, or "" if there is none.
func SystemFile() string {
	for _, path := range systemFiles {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// Named returns all the certificates that the [Variables] of an environment name.
func Named(env map[string]string) Bundle {
	var bundles []Bundle
	read := map[string]bool{"": true}
	for _, variable := range Variables {
		if path := env[variable.Name]; !read[path] {
			found, _ := Read(path) // A file that cannot be read adds no trust.
			bundles, read[path] = append(bundles, found), true
		}
	}
	return Join(bundles...)
}
