env         = { EMPTY = "", QUOTED = "it's \"$(text)\"" }
pass_env    = ["EDITOR", "CARGO_*"]
unset_env   = ["TERM", "CARGO_*_TOKEN"]
accept_gaps = ["oci:pass-env"]
