# METADATA
# title: uses-base
# description: Every policy builds on the organisation's base.
package org.base

deny contains "the policy does not use the organisation's base" if not uses_base

uses_base if {
	some module in input.modules
	module.repository == "https://git.example.org/sec/policies.git"
	module.path == "base.hcl"
}
