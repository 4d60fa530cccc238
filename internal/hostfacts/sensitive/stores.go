package sensitive

// trait says how a store of credentials is treated.
type trait uint8

const (
	// certain marks a store whose exposure to a network is an error.
	certain trait = 1 << iota
	// denied marks what the secrets preset denies. Each costs every run that uses it, and is a line of its goldens.
	denied
	// copied marks a file whose backups the preset denies too. With many more wildcards, diff could not compare two policies.
	copied
	// unwatched marks a directory in which lint watches only the credentials.
	unwatched
)

var stores = []struct {
	path   string
	traits trait
}{
	{"~/.ssh/", denied | certain},
	{"~/.gnupg/", denied | certain},
	{"~/.aws/", denied | certain},
	{"~/.azure/", denied | certain},
	{"~/.config/gcloud/", denied | certain},
	{"~/.kube/", denied | unwatched},
	{"~/.config/gh/", denied | unwatched},
	{"~/.netrc", denied | certain},
	{"~/.git-credentials", denied | certain},
	{"~/.npmrc", denied | certain},
	{"~/.yarnrc.yml", denied},
	{"~/.pypirc", denied | certain},
	{"~/.cargo/credentials.toml", denied | certain},
	{"~/.password-store/", denied | certain},
	{"~/.local/share/keyrings/", denied | certain},
	{"~/.mozilla/", denied | unwatched},
	{"~/.config/google-chrome/", denied | certain},
	{"~/.config/chromium/", denied | certain},
	{"~/.config/mozilla/", denied},
	{"~/.config/microsoft-edge/", denied},
	{"~/.config/BraveSoftware/", denied},
	{"~/.config/op/", denied},
	{"~/.config/sops/age/", denied},
	{"~/.config/doctl/", denied},
	{"~/.config/glab-cli/", denied},
	{"~/.config/.wrangler/", denied},
	{"~/.wrangler/config/", denied},
	{"~/.oci/", denied},
	{"~/.dotnet/corefx/", denied},
	{"~/.microsoft/usersecrets/", denied},
	{"~/.aspnet/DataProtection-Keys/", denied},
	{"~/.docker/config.json", denied | copied | certain},
	{"~/.config/git/credentials", denied | copied},
	{"~/.cargo/credentials", denied | copied},
	{"~/.gem/credentials", denied | copied},
	{"~/.local/share/gem/credentials", denied | copied},
	{"~/.claude/.credentials.json", denied | copied},
	{"~/.codex/auth.json", denied | copied},
	{"~/.gemini/oauth_creds.json", denied | copied},
	{"~/.gemini/gemini-credentials.json", denied | copied},
	{"~/.bundle/config", denied | copied},
	{"~/.hex/hex.config", denied | copied},
	{"~/.m2/settings.xml", denied | copied},
	{"~/.pgpass", denied | copied | certain},
	{"~/.my.cnf", denied | copied},
	{"~/.vault-token", denied | copied | certain},
	{"~/.terraform.d/credentials.tfrc.json", denied | copied | certain},
	{"~/.m2/settings-security.xml", denied | copied},
	{"~/.gradle/gradle.properties", denied | copied},
	{"~/.nuget/NuGet/NuGet.Config", denied | copied},
	{"~/.config/containers/auth.json", denied | copied},
	{"~/.config/rclone/rclone.conf", denied | copied},
	{"~/.config/composer/auth.json", denied | copied},
	{"~/.config/pnpm/auth.ini", denied | copied},
	{"~/.pulumi/credentials.json", denied | copied},
	{"~/.cache/huggingface/token", denied | copied},
	{"~/.kube/config", certain},
	{"~/.config/gh/hosts.yml", certain},
	{"~/.mozilla/firefox/", certain},
	{"~/Library/Keychains/", certain},
	{"/etc/shadow", certain},
	{"/etc/ssl/private/", certain},
}

// lesserStores have no trait: lint warns of them.
var lesserStores = []string{
	// Coding agents and editors.
	"~/.claude.json", "~/.config/github-copilot/", "~/.copilot/config.json", "~/.local/share/opencode/auth.json",
	"~/.qwen/oauth_creds.json", "~/.config/cursor/auth.json", "~/.continue/config.yaml", "~/.config/goose/secrets.yaml",
	"~/.local/share/amp/secrets.json", "~/.cline/data/secrets.json", "~/.config/Code/User/globalStorage/",
	"~/.config/Cursor/User/globalStorage/", "~/Library/Application Support/Code/User/globalStorage/",
	"~/Library/Application Support/Cursor/User/globalStorage/", "~/Library/Application Support/Claude/",
	"~/.pi/agent/auth.json", "~/.augment/session.json", "~/.continue/.env", "~/.cursor/auth.json", "~/.openclaw/credentials/",
	"~/.vibe/.env", "~/.config/Windsurf/User/globalStorage/",
	// Registries and forges.
	"~/.composer/auth.json", "~/.config/pypoetry/auth.toml", "~/.local/share/uv/credentials/", "~/.ivy2/.credentials",
	"~/.sbt/.credentials", "~/.config/helm/registry/", "~/.config/hub", "~/.config/dart/pub-credentials.json", "~/.kaggle/",
	"~/.huggingface/token", "~/.sentryclirc", "~/.android/adbkey",
	// Clouds and databases.
	"~/.boto", "~/.s3cfg", "~/.databrickscfg", "~/.fly/config.yml", "~/.config/hcloud/", "~/.config/netlify/",
	"~/.local/share/com.vercel.cli/", "~/.config/configstore/firebase-tools.json", "~/.config/stripe/", "~/.config/argocd/",
	"~/.terraformrc", "~/.minikube/", "~/.talos/", "~/.mylogin.cnf", "~/.dbt/profiles.yml", "~/.snowflake/",
	"~/.cloudflared/", "~/.config/ngrok/", "~/.doppler/", "~/.psql_history", "~/.mysql_history",
	// Keys and wallets.
	"~/.config/age/", "~/.electrum/", "~/.bitcoin/", "~/.ethereum/keystore/", "~/.foundry/keystores/", "~/.config/solana/",
	// Password managers, browsers, mail, and what was typed into a shell.
	"~/.config/Bitwarden CLI/", "~/.1password/", "~/.local/share/kwalletd/", "~/.pki/nssdb/", "~/.authinfo", "~/.thunderbird/",
	"~/.config/Signal/", "~/.config/discord/", "~/.local/share/fish/fish_history",
	"~/.config/Slack/", "~/.config/vivaldi/", "~/snap/firefox/", "~/.bash_history", "~/.zsh_history", "~/Library/Cookies/",
	"~/Library/Safari/", "~/Library/Application Support/Google/Chrome/", "~/Library/Application Support/Firefox/",
	"~/Library/Application Support/BraveSoftware/", "~/Library/Application Support/Microsoft Edge/",
	"~/Library/Application Support/Slack/",
	// The system's, and those that a container or service is given.
	"/etc/gshadow", "/etc/ssh/ssh_host_ed25519_key", "/etc/ssh/ssh_host_ecdsa_key", "/etc/ssh/ssh_host_rsa_key", "/etc/krb5.keytab",
	"/etc/pki/tls/private/", "/etc/letsencrypt/", "/etc/wireguard/", "/etc/NetworkManager/system-connections/",
	"/etc/apt/auth.conf.d/", "/etc/credstore/", "/etc/kubernetes/", "/etc/rancher/", "/var/lib/kubelet/", "/run/secrets/",
	"/var/run/secrets/", "/run/credentials/", "/Library/Keychains/", "/var/db/dslocal/", "/etc/shadow-", "/var/lib/docker/", "/var/lib/tailscale/",
}

func storesWith(wanted func(trait) bool) (paths []string) {
	for _, store := range stores {
		if wanted(store.traits) {
			paths = append(paths, store.path)
		}
	}
	if wanted(0) {
		paths = append(paths, lesserStores...)
	}
	return paths
}
