// Package vm runs the tests of the runner on other kernels, in QEMU guests that are built from
// Debian's packages. It has only tests, which make test-vm starts.
//
// A guest has no network card. It boots from a cached image, which it cannot change, and finds the
// checkout, the programs built from it and the scripts of testdata on a second disk, at /opt/job.
package vm
