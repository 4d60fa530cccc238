package org.base_test

import data.org.base

test_a_module_of_the_same_name_is_not_the_base if {
	found := cordonc.findings("uses-base", {"policy.hcl": `use "./base.hcl" {}`, "base.hcl": ""})
	found == ["policy.hcl: error: the policy does not use the organisation's base"]
}

# A test fetches nothing, so the module is added to the input by hand.
test_the_base_is_used if {
	module := {"repository": "https://git.example.org/sec/policies.git", "path": "base.hcl"}
	policy := object.union(cordonc.input(`read_only = ["."]`), {"modules": [module]})
	base.deny == set() with input as policy
}
