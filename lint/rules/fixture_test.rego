# Pieces of input for the tests of the rules.
package fixture

at := {"file": "policy.hcl", "line": 1, "column": 1, "id": 0}

elsewhere := {"file": "base.hcl", "line": 2, "column": 1, "id": 1}

grant(kind, path, more) := object.union(
	{"kind": kind, "path": path, "written": path, "origin": "file", "body": 1, "access": "read", "on_host": {}, "at": at},
	more,
)

# An input with one grant.
granting(kind, path, more) := {kind: [grant(kind, path, more)]}

# An input in which a grant reaches one of a rule's paths.
reaching(rule, granted, facts) := {
	"allow_network": {"value": false},
	"watched": {rule: [{
		"grant": grant("read_write", granted, {"holds_home": granted in {"/", "~"}}),
		"paths": [object.union({"source": facts.path, "on_host": {}}, facts)],
	}]},
}

named(name, more) := object.union({"name": name, "at": at}, more)

pattern(path, more) := object.union({"kind": "deny", "path": path, "written": path, "at": at}, more)

# An input with one entry of allow_hosts.
allowing(host, more) := {"allow_hosts": [named(host, object.union({"host": host}, more))]}

# An input whose code block has one entry.
calling(more) := {"code": {"elixir": {"helpers": [], "allow": [named("File.cd/1", object.union({"module": "File"}, more))]}}}

# An input with one endpoint block.
endpoint(more) := {"endpoint": [named("example.org:443", object.union({"host": "example.org", "credential": []}, more))]}

# An input with a network, and one entry of pass_env.
passing_online(name, more) := object.union(allowing("example.org", {}), {"pass_env": [named(name, more)]})
