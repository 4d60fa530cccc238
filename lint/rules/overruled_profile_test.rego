package cordonc.rules.overruled_profile_test

test_one_finding_for_a_profile if {
	found := cordonc.findings("overruled-profile", {
		"policy.hcl": `syscalls {
		  profile = "p.json"
		}`,
		"p.json": `{"defaultAction": "SCMP_ACT_ERRNO", "syscalls": [{"names": ["bpf", "unshare"], "action": "SCMP_ACT_ALLOW"}]}`,
	})
	found == ["policy.hcl:2:15: warning: the baseline denies what this profile allows: bpf, unshare"]
}

test_harmless_profile if {
	found := cordonc.findings("overruled-profile", {
		"policy.hcl": `syscalls {
		  profile = "p.json"
		}`,
		"p.json": `{"defaultAction": "SCMP_ACT_ERRNO", "syscalls": [{"names": ["read"], "action": "SCMP_ACT_ALLOW"}]}`,
	})
	found == []
}
