package seccomp_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv/seccomptest"
	"github.com/cordonc/cordonc/policy"
)

func TestLibseccompReadsTheJSONAsMeant(t *testing.T) {
	library, tried := seccomptest.NewLibseccomp(t), 0
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 3))
		s := newSample(random, 6, 2)
		table := tableOf(t, s.policy(), arches[seed%2])
		spec, problems := seccomp.Spec(table)
		if problems.Err() != nil {
			continue
		}
		tried++
		program := seccomptest.Decode(t, library.Compile(t, spec, table.Arch, pick(random, seccomptest.List, seccomptest.Tree)))
		if len(program) > 4096 {
			t.Fatalf("seed %d: libseccomp needs %d instructions", seed, len(program))
		}
		for range 500 {
			name, args := pick(random, subjectNames...), s.args(random)
			if got, want := run(program, table, name, args), s.effect(name, args); got != want {
				t.Errorf("seed %d: %s%#x: libseccomp says %v, the model %v\n%v", seed, name, args, got, want, s.rules)
				break
			}
		}
	}
	if tried < 60 {
		t.Errorf("only %d policies fit in JSON", tried)
	}
}

func TestTooManyComparisonsAreRefused(t *testing.T) {
	if _, problems := seccomp.JSON(tableOf(t, denyIoctls(700, 3), host.AMD64)); !strings.Contains(problems.Error(), "limit of 599 comparisons") {
		t.Errorf("got %q", problems.Error())
	}
}

func TestDenyingARecentCallIsAGapOnlyWhereTheDefaultAllows(t *testing.T) {
	p := policy.New().WithDenySyscalls("mseal")
	if _, problems := seccomp.JSON(tableOf(t, p, host.AMD64)); problems != nil {
		t.Errorf("with the baseline: %v", problems)
	}
	if _, problems := seccomp.JSON(tableOf(t, p.WithBaseline(false), host.AMD64)); len(problems) != 1 || !strings.Contains(problems.Error(), "mseal") {
		t.Errorf("without it: %v", problems)
	}
}
