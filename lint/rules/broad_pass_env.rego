# METADATA
# title: broad-pass-env
# description: A wildcard in pass_env matches environment variables that usually contain secrets.
# custom:
#   why: the command gets every matching variable that you have exported, including any secret
#   hint: name the variables that the command needs
#   needs: [pass_env.wildcard]
#   flagged: |
#     pass_env = ["*"]
#   better: |
#     pass_env = ["EDITOR", "LC_*"]
package cordonc.rules.broad_pass_env

secrets := [
	"ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "AZURE_CLIENT_SECRET", "CARGO_REGISTRY_TOKEN", "CI_JOB_TOKEN", "DB_PASSWORD",
	"GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "NPM_TOKEN", "OPENAI_API_KEY", "PGPASSWORD", "VAULT_TOKEN",
]

warn contains finding(entry) if {
	some entry in input.pass_env
	startswith(entry.name, "*")
}

# One vendor's prefix is likely to be meant.
note contains finding(entry) if {
	some entry in input.pass_env
	not startswith(entry.name, "*")
}

finding(entry) := {"msg": sprintf("%q passes secrets such as %s", [entry.name, passed[0]]), "at": entry.at} if {
	entry.wildcard
	passed := [name | some name in secrets; matches(entry.name, name); not name in unset]
	passed != []
}

unset contains name if {
	some entry in input.unset_env
	some name in secrets
	matches(entry.name, name)
}

unset contains credential.name if {
	some endpoint in input.endpoint
	some credential in endpoint.credential
}

matches(pattern, name) if glob.match(replace(glob.quote_meta(pattern), `\*`, "*"), null, name)
