# A CI job builds and tests a change that nobody has reviewed, with no network and none of the job's tokens.
# Keep this file outside the checkout, so that the change cannot edit it, and run it from the checkout:
#
#   go mod download
#   cordonc run /etc/ci/policy.hcl -- sh -c 'go test ./... && go build -o dist/ ./...'
#
# Builds for: bwrap, sbpl, seccomp, oci. With those, the CI system must limit time and output.

use "go" {}

read_only  = [path.cwd]
read_write = [ensure_dir("${path.cwd}/dist")]

# The checkout's token is often kept here.
deny = ["${path.cwd}/.git"]
env  = { CI = "true", GOFLAGS = "-modcacherw -buildvcs=false" }

limits {
  wall_time   = "20m"
  output_size = "50MB"
}

accept_gaps = ["bwrap:wall-time-limit", "bwrap:output-limit", "oci:wall-time-limit", "oci:output-limit"]

expect "only dist is written" {
  can_write    = ["${path.cwd}/dist/app"]
  cannot_write = ["${path.cwd}/main.go"]
}

expect "the job's credentials stay out" {
  cannot_read    = ["${path.cwd}/.git/config", "~/.docker/config.json"]
  cannot_connect = ["example.com:443"]
}
