package run_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// asking gives the sandbox a directory that it has to ask about, with the files that a script makes there.
func (s *sandbox) asking(script string) (dir string) {
	dir = testenv.Dir(s.t)
	s.prepare("cd " + dir + "\n" + script)
	s.Policy, s.env = s.Policy.WithAskWithin(dir).WithEnv("D", dir), append(s.env, "D="+dir)
	return dir
}

func oneSandbox(t *testing.T) *sandbox {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	return newSandbox(t, run.Bwrap, testenv.Caller())
}

func (c console) answer(question, reply string) {
	c.t.Helper()
	c.await(question)
	c.await("Allow? ")
	c.press(reply + "\n")
}

// finish waits for the last output, and checks how many questions came before it.
func (c console) finish(last string, questions int) {
	c.t.Helper()
	c.await(last)
	if got := strings.Count(c.String(), " wants to "); got != questions {
		c.t.Errorf("got %d questions, want %d:\n%s", got, questions, c)
	}
}

func TestQuestions(t *testing.T) {
	eachBackend(t, func(_ *testing.T, s *sandbox) {
		dir := s.asking(`mkdir sub; for f in a b sub/1 sub/2 .env "$(printf 'x\033y')"; do echo "[$f]" >"$f"; done; ln -s a link`)
		s.Policy = s.Policy.Deny("**/.env")
		c := s.console(s.sh(`cd $D; cat link a b b missing .env sub/1 sub/2 "$(printf 'x\033y')"; umask 077; echo new >new; echo more >>a; rm b; read line; echo "got $line."`))
		c.answer(fmt.Sprintf(`cat" wants to read "%s/a"`, dir), "y")
		c.await("[a]\r\n[a]")
		c.answer(`/b"`, "yy")
		c.answer("", "n")
		c.await("b: Permission denied")
		c.await(".env: Permission denied")
		c.answer(`sub/1"`, "d")
		c.await("[sub/2]")
		c.answer(`x\x1by"`, "n")
		c.answer("wants to create", "y")
		c.answer("wants to write", "no")
		c.answer("wants to delete", "yes")
		// The command's next read gets none of the answers.
		eventually(func() bool { _, err := os.Stat(dir + "/b"); return err != nil })
		c.press("mine\n")
		c.finish("got mine.", 7)
		s.expect(s.outside("sh", "-c", "cd "+dir+"; stat -c %a new; cat new a; test ! -e b"), 0, `^600\nnew\n\[a\]\n$`)
	})
}

func TestOthersRunWhileOneWaits(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >a")
	c := s.console(s.sh(`cat $D/a & cat $D/a & until [ -e go ]; do sleep 0.01; done; printf 'y\n' >/dev/tty; touch ran; wait; echo over`))
	c.await("Allow? ")
	s.write("go", "", 0o644)
	if !eventually(func() bool { return s.named("ran") != nil }) || strings.Contains(c.String(), "secret") {
		t.Fatalf("the command was held up, or answered for itself: %s", c)
	}
	c.press("y\n")
	c.await("secret\r\nsecret")
	c.finish("over", 1)
}

func TestNobodyToAsk(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >a")
	cmd := s.outside("setsid", "-w", runnerBinary, "sh", "-c", "cat $D/a; cat")
	cmd.Stdin = strings.NewReader("y\n")
	s.expect(cmd, 0, "no terminal to ask on.*Permission denied\ny\n$")
}

func TestAQuestionEndsWithTheRun(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >a")
	c := s.shell()
	modes := c.modes()
	c.press(`$RUN sh -c 'cat $D/a'; echo "status $?"` + "\n")
	c.await("Allow? ")
	c.press("\x03")
	c.await(prompt)
	if c.modes() != modes || strings.Contains(c.String(), "secret") {
		t.Errorf("the terminal's modes changed, or the file was read: %s", c)
	}
}

func TestEveryAskedCall(t *testing.T) {
	eachBackend(t, func(_ *testing.T, s *sandbox) {
		dir := s.asking(`for d in open shut half; do mkdir -p $d/dir $d/full; echo $d >$d/file; mkfifo $d/fifo; done
			echo hidden >open/full/hidden; mkdir open/granted; cp /bin/true open/program`)
		s.Policy = s.Policy.ReadWrite(dir+"/open/granted").WithAskPath(dir+"/open(/.*)?", policy.Allow, policy.Allow).
			WithAskPath(dir+"/half/.*", policy.Allow, policy.Deny).WithAskPath(".*/hidden|"+dir+"/shut", policy.Deny, policy.Deny)
		s.expect(s.command(s.python("asked", dir, string(s.Backend))...), 0, "^ok\n$")
	})
}

func TestOtherRuntimesAreAskedOnce(t *testing.T) {
	s := oneSandbox(t)
	dir := s.asking("echo secret >a")
	// Both signal their own threads while a call waits.
	node := must(exec.Command(testenv.Tool(t, "node"), "-p", "process.execPath").Output())
	program := strings.TrimSpace(string(node))
	s.Policy = s.Policy.ReadOnly(runnerBinary, program).WithEnv(requestVariable, readArgument)
	s.prepare("cp " + dir + "/a " + dir + "/b")
	c := s.console(s.sh(runnerBinary + ` $D/a; ` + program + ` -e 'fs.promises.readFile(process.env.D + "/b", "utf8").then(console.log)'; echo over`))
	for _, name := range []string{"/a", "/b"} {
		c.answer(dir+name, "y")
		c.await("secret")
	}
	c.finish("over", 2)
}

func TestHostsAreAskedAbout(t *testing.T) {
	s := oneSandbox(t)
	testenv.Tool(t, "curl")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "served") }))
	defer server.Close()
	s.Policy = s.Policy.WithAskWithin()
	address := server.Listener.Addr().(*net.TCPAddr).String()
	for reply, want := range map[string]string{"y": "served\r\nserved", "n": "refused"} {
		c := s.console(s.sh("for i in 1 2; do curl -s --noproxy '' " + server.URL + "; done; echo over"))
		c.answer(`wants to connect to "`+address, reply)
		c.await(want)
		c.finish("over", 1)
	}
}

func TestAClientWithoutAProxyIsAskedAbout(t *testing.T) {
	s, port := oneSandbox(t), greeter(t, "127.0.0.1:0", "served")
	s.Policy = s.Policy.WithAskWithin().WithAllowHosts("127.0.0.1")
	for reply, want := range map[string]string{"y": "served", "n": "Connection refused"} {
		c := s.console(s.command("bash", "-c", fmt.Sprintf("cat </dev/tcp/db.localhost/%d; echo over", port)))
		c.answer(fmt.Sprint(`wants to connect to "db.localhost:`, port), reply)
		c.await(want)
		c.finish("over", 1)
	}
}

func TestPopup(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >'<b>a'; echo other >b")
	s.Policy.Ask.Popup = policy.Switch{Set: true, On: true}
	for _, tool := range []string{"zenity", "kdialog"} {
		tools := testenv.Dir(t)
		s.write(tools+"/"+tool, "#!/bin/sh\ncase $* in *'&lt;b&gt;a'*) echo y;; *) echo y; exit 1;; esac\n", 0o755)
		bwrap := testenv.Tool(t, "bwrap")
		check(os.Symlink(bwrap, tools+"/bwrap"))
		cmd := s.command("/bin/sh", "-c", "PATH=/usr/bin:/bin; cat $D/\"<b>a\" $D/b")
		cmd.Env = append(cmd.Env, "DISPLAY=:none", "PATH="+tools)
		s.expect(cmd, 1, "secret\n.*b: Permission denied")
	}
}

func TestRulesHoldThroughAskedLinks(t *testing.T) {
	s := oneSandbox(t)
	dir := s.asking(`mkdir real; for f in secret other credentials; do echo $f >real/$f; done
		ln -s real/secret .env; ln -s .env alias; ln -s real .aws; ln -s real/other Makefile`)
	s.Policy = s.Policy.WithAskPath(dir+"/.*", policy.Allow, policy.Allow).Deny("**/.env", "**/.aws/credentials").WithDenyWrite("**/Makefile")
	for _, attempt := range []string{"cat .env", "cat $D/alias", "cat .aws/credentials", "mv .aws/credentials x", "rm -f .aws/credentials", "tee -a Makefile", "chmod 0 Makefile"} {
		s.expect(s.sh("cd $D; "+attempt), 1, "Permission denied")
	}
	s.expect(s.sh("cd $D; echo more >>.aws/other; cat Makefile"), 0, "^other\nmore\n$")
}

func TestAnAskedTreeCanBeCopied(t *testing.T) {
	s := oneSandbox(t)
	dir := s.asking("mkdir -m 751 tree; touch tree/file")
	s.Policy = s.Policy.WithAskPath(dir+"/.*", policy.Allow, policy.Allow)
	s.expect(s.sh("cd $D; cp -a tree copy && mv copy $OLDPWD/away && mv $OLDPWD/away back && stat -c %a back"), 0, "^751\n$")
}
