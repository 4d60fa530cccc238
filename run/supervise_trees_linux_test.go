package run_test

import (
	"io"
	"os"
	"testing"

	"github.com/cordonc/cordonc/policy"
)

// byKernel starts a path that the supervisor leaves alone, so that only mounts and Landlock decide.
const byKernel = "/proc/$$/cwd/"

func TestOnlyReadableTreesHaveARule(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		dir := s.asking(`for d in all files filesx later denied real; do mkdir -p $d/sub; echo $d >$d/sub/f; echo $d >$d/key; done
			ln -s real link; ln -s ../real/key all/out; cp /bin/true all/program`)
		s.Policy = s.Policy.WithAskPath(dir+"/all(/.*)?", policy.Allow, policy.Ask).Deny(dir + "/denied/key")
		for _, name := range []string{"files", "later", "denied", "link", "missing"} {
			s.Policy = s.Policy.WithAskPath(dir+"/"+name+"/.*", policy.Allow, policy.Deny)
		}
		s.Policy = s.Policy.WithAskPath(dir+"/later/key", policy.Deny, policy.Deny)
		s.expect(s.sh(`cd $D; cat `+byKernel+`all/key `+byKernel+`files/key later/sub/f denied/sub/f; ls `+byKernel+`all/sub; ls files/sub; grep -rh all all/sub; cd later/sub; grep -rh later`),
			0, "^all\nfiles\nlater\ndenied\nf\nf\nall\nlater\n$")
		s.expect(s.outside("setsid", "-w", runnerBinary, "sh", "-c", `cd $D; for way in "" `+byKernel+`; do
			for f in filesx/key later/key denied/key link/key real/key all/out; do cat $way$f; done
			ls ${way}files; ls $way.; tee -a ${way}all/key </dev/null && echo wrote; ./all/program && echo ran
			done 2>/dev/null | sed 's/^/leak: /'; echo over`), 0, "^(warning[^\n]*\n|[^\n]*no terminal[^\n]*\n| [^\n]*\n)*over\n$")
	})
}

func TestARuleStaysWhereThePolicyPutIt(t *testing.T) {
	s := oneSandbox(t)
	dir := s.asking("mkdir -p up/tree; echo text >up/tree/f; echo secret >shut")
	s.Policy = s.Policy.WithAskPath(dir+"/(up|moved)(/.*)?", policy.Allow, policy.Allow).WithAskPath(dir+"/up/tree/.*", policy.Allow, policy.Allow).
		WithAskPath(dir+"/shut", policy.Deny, policy.Allow)
	s.expect(s.sh("cd $D; mv shut up/tree/ || ln shut up/tree/"), 1, "Permission denied.*Permission denied")
	s.expect(s.sh("cd $D; cat "+byKernel+"up/tree/f; mv up moved; cat moved/tree/f "+byKernel+"moved/tree/f; mkdir -p up/tree; echo new >up/tree/f; cat up/tree/f"),
		0, "^text\ntext\ncat: [^\n]*Permission denied\nnew\n$")
}

func TestTheHostChangesAReadableTree(t *testing.T) {
	s := oneSandbox(t)
	dir := s.asking("mkdir tree; echo first >tree/f")
	s.Policy = s.Policy.WithAskPath(dir+"/tree/.*", policy.Allow, policy.Deny)
	across := func(change func(), want string, status int) {
		cmd := s.sh("cd $D; cat tree/f; read line; cat tree/f " + byKernel + "away/f")
		output, input := s.start(cmd)
		output.await("\n")
		change()
		must(io.WriteString(input, "\n"))
		output.await(want)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != status {
			t.Errorf("got %v, want status %d: %s", cmd.ProcessState, status, output)
		}
	}
	across(func() { s.prepare("cd " + dir + "; rm -r tree; mkdir tree; echo second >tree/f") }, "second", 1)
	across(func() { check(os.Rename(dir+"/tree", dir+"/away")) }, `tree" was moved`, 125)
}
