package cordonc.rules.secret_in_env_test

test_by_name if {
	found := cordonc.findings("secret-in-env", `env = {
		  API_TOKEN = "x7Kq2mVw9Lp4"
		}`)
	found == ["policy.hcl:2:5: warning: API_TOKEN is set to what looks like a secret"]
}

test_by_prefix if {
	found := cordonc.findings("secret-in-env", `env = { AUTH = join("_", ["ghp", "abcdefghijklmnopqrstuvwx"]) }`)
	found == ["policy.hcl:1:9: warning: AUTH is set to what looks like a secret"]
}

test_inside_a_value if {
	found := cordonc.findings("secret-in-env", `env = {
		  URL = "postgres://u:dummy@db/x"
		  NO_USER = "redis://:dummy@db"
		  QUERY = "jdbc:mysql://db/x?user=u&password=dummy"
		  ODBC = "Server=db;Uid=u;Pwd=dummy;"
		  LIBPQ = "host=db password=dummy"
		  AZURE = "AccountName=a;AccountKey=dummy"
		  DSN = "u:dummy@tcp(db:3306)/x"
		  OPTIONS = "-Ddb.password=dummy"
		  JSON = "{\"client_secret\": \"dummy\"}"
		  HEADER = "Authorization: Bearer dummy"
		}`)
	found == [
		"policy.hcl:2:5: warning: URL is set to what looks like a secret",
		"policy.hcl:3:5: warning: NO_USER is set to what looks like a secret",
		"policy.hcl:4:5: warning: QUERY is set to what looks like a secret",
		"policy.hcl:5:5: warning: ODBC is set to what looks like a secret",
		"policy.hcl:6:5: warning: LIBPQ is set to what looks like a secret",
		"policy.hcl:7:5: warning: AZURE is set to what looks like a secret",
		"policy.hcl:8:5: warning: DSN is set to what looks like a secret",
		"policy.hcl:9:5: warning: OPTIONS is set to what looks like a secret",
		"policy.hcl:10:5: warning: JSON is set to what looks like a secret",
		"policy.hcl:11:5: warning: HEADER is set to what looks like a secret",
	]
}

test_no_secret if {
	found := cordonc.findings("secret-in-env", `env = {
		  API_TOKEN = "/run/secrets/token"
		  GH_TOKEN = "dummy-for-the-tests"
		  TOKENIZER = "sentencepiece-large"
		  URL = "postgres://u@db:5432/x?sslkey=a"
		  LOCAL = "postgres://postgres:postgres@localhost/x"
		  REMOTE = "ssh://git@example.org/x"
		  OPTIONS = "--password-file=a --use-token=true"
		}`)
	found == []
}
