// Package conformance has only tests. They make random trees and policies, and
// check every enforcer against [policy.Resolved.Decide], and Decide against a plain model.
//
// A case is named by its seed. To run many, or one again:
//
//	go test ./internal/testenv/conformance -v -timeout 0 -parallel 8 -cases 10000
//	go test ./internal/testenv/conformance -first 1234 -cases 1
//
// Decide judges one name at a time, and an enforcer may refuse more in two ways
// without a warning. A name can be made or removed only if its directory is
// writable too, and the directories that hold a grant or a protected file cannot
// be moved. Nothing else may differ unless the compiler reported it.
//
// A supervised run has no gap to excuse it. It also refuses to remove a link that a rule
// leads through, and a rename that changes the protection of any file. It may move a directory
// whose protected files are protected alike under their new names.
//
// In a live case the host changes the tree during the run, while the probe's threads swap the
// arguments of its calls. The seed fixes the tree, the policy and the calls, but not their timing.
//
// Trees hold directories, regular files, symbolic links and sockets, but no
// devices. SBPL profiles are judged by a model of Seatbelt, not by a Mac.
package conformance
