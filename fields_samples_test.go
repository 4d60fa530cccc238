package cordonc_test

import (
	"cmp"
	"fmt"
)

// sample is two policies that differ in one field: the text in, with either set or unset in place of its %s.
type sample struct{ in, set, unset string }

func (s sample) with() string    { return fmt.Sprintf(cmp.Or(s.in, "%s"), s.set) }
func (s sample) without() string { return fmt.Sprintf(cmp.Or(s.in, "%s"), s.unset) }

const (
	inSyscalls   = "syscalls {\n%s\n}"
	inGroup      = "syscalls {\ncall \"@chown\" {\naction = \"deny\"\n%s\n}\n}"
	inCall       = "syscalls {\ncall \"getpid\" {\n%s\n}\n}"
	inArg        = "syscalls {\ncall \"dup3\" {\naction = \"deny\"\narg {\n%s\n}\n}\n}"
	inFirstArg   = "syscalls {\ncall \"dup3\" {\naction = \"deny\"\narg {\nindex = 0\n%s\n}\n}\n}"
	inAsk        = "ask {\nwithin = [\"/srv\"]\n%s\n}"
	inAskPath    = "ask {\nwithin = [\"/srv\"]\npath {\n%s\n}\n}"
	inAskAll     = "ask {\nwithin = [\"/srv\"]\npath {\nmatch = \".*\"\n%s\n}\n}"
	inEndpoint   = "endpoint \"example.org:443\" {\n%s\n}"
	inCredential = "endpoint \"example.org:443\" {\ncredential \"TOKEN\" {\n%s\n}\n}"
	inElixir     = "code \"elixir\" {\n%s\n}"
	inJavaScript = "code \"javascript\" {\n%s\n}"
)

// sampleProfile is the text of profile.json.
const sampleProfile = `{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["getpid"], "action": "SCMP_ACT_ERRNO"}]}`

// samples has a row for each field of the IR.
var samples = map[string]sample{
	"Grants":            {set: `read_only = ["/srv"]`},
	"Denials":           {set: `deny = ["/usr/secret"]`},
	"WorkingDir":        {in: "read_only = [\"/srv\"]\n%s", set: `working_dir = "/srv"`},
	"Env":               {set: `env = { A = "1" }`},
	"PassEnv":           {set: `pass_env = ["A"]`},
	"UnsetEnv":          {in: "env = { A = \"1\" }\n%s", set: `unset_env = ["A"]`},
	"NewSession":        {set: `new_session = false`},
	"AllowNetwork":      {set: `allow_network = true`},
	"Baseline":          {set: `baseline = false`},
	"AllowHosts":        {set: `allow_hosts = ["example.org"]`},
	"LoopbackPorts":     {set: `loopback_ports = [5432]`},
	"ListenPorts":       {set: `listen_ports = [3000]`},
	"PublishPorts":      {set: `publish_ports = [8080]`},
	"PrivateHosts":      {in: "allow_hosts = [\"example.org\"]\n%s", set: `private_hosts = ["example.org"]`},
	"Limits.WallTime":   {set: `limits { wall_time = "1s" }`},
	"Limits.CPUTime":    {set: `limits { cpu_time = "1s" }`},
	"Limits.CPUs":       {set: `limits { cpus = 1.5 }`},
	"Limits.Memory":     {set: `limits { memory = "1GiB" }`},
	"Limits.FileSize":   {set: `limits { file_size = "1GiB" }`},
	"Limits.OutputSize": {set: `limits { output_size = "1GiB" }`},
	"Limits.TmpfsSize":  {set: `limits { tmpfs_size = "1GiB" }`},
	"Limits.Processes":  {set: `limits { processes = 9 }`},
	"Limits.OpenFiles":  {set: `limits { open_files = 99 }`},
	"MachServices":      {set: `mach_services = ["org.example"]`},
	"AcceptGaps":        {set: `accept_gaps = ["pass-env"]`},
	"Expect":            {set: `expect "tools" { can_read = ["/usr"] }`},
	"Branches":          {set: `program "vi" { read_only = ["/srv"] }`},
	"DenyWrite":         {in: "read_write = [\"/srv\"]\n%s", set: `deny_write = ["/srv/file"]`},
	"GitConfig":         {in: "read_write = [\"/srv\"]\n%s", set: `git_config = ["/srv/file"]`},
	"DenyHosts":         {in: "allow_network = true\n%s", set: `deny_hosts = ["example.org"]`},

	"Syscalls.Default":              {in: inSyscalls, set: `default = "log"`},
	"Syscalls.Profiles":             {in: inSyscalls, set: `profile = "profile.json"`},
	"Syscalls.Rules.Name":           {in: inSyscalls, set: `deny = ["getpid"]`, unset: `deny = ["getuid"]`},
	"Syscalls.Rules.Except":         {in: inGroup, set: `except = ["fchown"]`},
	"Syscalls.Rules.Action":         {in: inCall, set: `action = "kill"`, unset: `action = "deny"`},
	"Syscalls.Rules.Errno":          {in: inGroup, set: `errno = "EIO"`},
	"Syscalls.Rules.Args.Index":     {in: inArg, set: "index = 1\nequals = 7", unset: "index = 0\nequals = 7"},
	"Syscalls.Rules.Args.Equals":    {in: inFirstArg, set: `equals = 7`, unset: `equals = 8`},
	"Syscalls.Rules.Args.NotEquals": {in: inFirstArg, set: `not_equals = 7`, unset: `not_equals = 8`},
	"Syscalls.Rules.Args.Min":       {in: inFirstArg, set: `min = 7`, unset: `min = 8`},
	"Syscalls.Rules.Args.Max":       {in: inFirstArg, set: `max = 8`, unset: `max = 7`},
	"Syscalls.Rules.Args.Mask":      {in: inFirstArg, set: "equals = 1\nmask = 1", unset: "equals = 1\nmask = 3"},

	"Endpoints.Host":                 {set: `endpoint "example.org:443" {}`},
	"Endpoints.TLS":                  {in: inEndpoint, set: `tls = false`},
	"Endpoints.Allow":                {in: inEndpoint, set: `allow = ["GET /a"]`, unset: `allow = ["GET /b"]`},
	"Endpoints.EmptyAllow":           {in: inEndpoint, set: `allow = []`},
	"Endpoints.Deny":                 {in: inEndpoint, set: `deny = ["GET /a"]`},
	"Endpoints.Credentials.Variable": {in: inEndpoint, set: `credential "TOKEN" {}`},
	"Endpoints.Credentials.Header":   {in: inCredential, set: `header = "X-Key"`},
	"Endpoints.Credentials.Format":   {in: inCredential, set: `format = "token %s"`},

	"Ask.Block":          {set: `ask {}`},
	"Ask.Within":         {in: "ask {\n%s\n}", set: `within = ["/srv"]`, unset: `within = ["/opt"]`},
	"Ask.ListDirs":       {in: inAsk, set: `dirs = "read"`},
	"Ask.Popup":          {in: inAsk, set: `popup = true`},
	"Ask.Paths.Match":    {in: inAskPath, set: "match = \".*\"\nread = \"allow\"", unset: "match = \"/srv/other\"\nread = \"allow\""},
	"Ask.Paths.OnlyDirs": {in: inAskAll, set: "read = \"allow\"\nonly_dirs = true", unset: `read = "allow"`},
	"Ask.Paths.Read":     {in: inAskAll, set: `read = "allow"`},
	"Ask.Paths.Write":    {in: inAskAll, set: `write = "deny"`},

	"Code.Elixir.Block":        {set: `code "elixir" {}`},
	"Code.Elixir.Sets":         {in: inElixir, set: `sets = ["pure", "console"]`, unset: `sets = ["pure"]`},
	"Code.Elixir.Members":      {in: inElixir, set: "sets = [\"own\"]\nset \"own\" { functions = [\"File.read/1\"] }", unset: "sets = [\"own\"]\nset \"own\" { functions = [\"File.ls/1\"] }"},
	"Code.Elixir.Allow":        {in: inElixir, set: `allow "Path" {}`},
	"Code.Elixir.Except":       {in: inElixir, set: `allow "Path" { except = ["join"] }`, unset: `allow "Path" {}`},
	"Code.Elixir.MaxTaint":     {in: inElixir, set: "allow \"File\" {}\nmax_taint = \"pure\"", unset: `allow "File" {}`},
	"Code.Elixir.Helpers":      {in: inElixir, set: `helpers = ["/srv/helper.ex"]`},
	"Code.JavaScript.Block":    {set: `code "javascript" {}`},
	"Code.JavaScript.Modules":  {in: inJavaScript, set: `modules = ["path"]`},
	"Code.JavaScript.Roots":    {in: inJavaScript, set: `root = "/srv"`},
	"Code.JavaScript.Quota":    {in: inJavaScript, set: "modules = [\"fs\"]\nroot = \"/srv\"\nquota = \"3MiB\"", unset: "modules = [\"fs\"]\nroot = \"/srv\""},
	"Code.JavaScript.Teaching": {in: inJavaScript, set: `teaching = true`},
	"Code.JavaScript.Rates":    {in: inJavaScript, set: "modules = [\"request\"]\nrate \"request\" {\ncount = 1\nper = \"1m\"\n}", unset: `modules = ["request"]`},
}
