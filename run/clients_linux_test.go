package run_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/run"
)

// startServer runs a server until the test ends, and waits until it listens.
func startServer(t *testing.T, server *exec.Cmd, address string) {
	output := &transcript{t: t}
	server.Stdout, server.Stderr = output, output
	check(server.Start())
	t.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGINT), server.Wait() })
	if !eventually(func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}) {
		t.Fatalf("%s does not listen: %s", server.Path, output)
	}
}

// startSSH serves a repository to root at port 22, and returns the directory that has it and the client's key.
func startSSH(t *testing.T) string {
	sshd, dir := testenv.Tool(t, "/usr/sbin/sshd"), testenv.Dir(t)
	check(exec.Command("sh", "-ec", `cd $0; mount -t tmpfs tmpfs /run; mkdir /run/sshd
		ssh-keygen -qt ed25519 -N '' -f host; ssh-keygen -qt ed25519 -N '' -f key; chmod 644 key
		git init -q repository; git -C repository -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m cloned`, dir).Run())
	startServer(t, exec.Command(sshd, "-Def", os.DevNull, "-h", dir+"/host", "-oListenAddress=192.0.2.10", "-oAuthorizedKeysFile="+dir+"/key.pub",
		"-oStrictModes=no", "-oUsePAM=no", "-oPidFile=none", "-oKexAlgorithms=curve25519-sha256"), "192.0.2.10:22")
	return dir
}

func startPostgres(t *testing.T) (psql string) {
	found := must(filepath.Glob("/usr/lib/postgresql/*/bin/postgres"))
	if len(found) == 0 {
		testenv.Unavailable(t, "postgresql is not installed")
	}
	bin, data, owner := filepath.Dir(found[0]), testenv.Dir(t)+"/data", testenv.User{UID: testenv.Nobody, GID: testenv.Nobody}
	setup := owner.Command("sh", "-ec", `$0/initdb -NU app --no-locale $1; echo host all all all trust >$1/pg_hba.conf`, bin, data)
	setup.Dir = "/"
	check(setup.Run())
	startServer(t, owner.Command(bin+"/postgres", "-D", data, "-h", "192.0.2.10", "-p", "5432", "-k", ""), "192.0.2.10:5432")
	eventually(func() bool { return exec.Command(bin+"/pg_isready", "-h", "192.0.2.10").Run() == nil })
	return bin + "/psql"
}

func TestClientsThatIgnoreTheProxy(t *testing.T) {
	t.Parallel()
	node, maven := testenv.Tool(t, "node"), testenv.Tool(t, "mvn")
	testenv.Tool(t, "bwrap")
	privateNetwork(t)
	keys, psql := startSSH(t), startPostgres(t)
	web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if filepath.Ext(r.URL.Path) == ".pom" {
			fmt.Fprint(w, "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>parent</artifactId><version>1</version><packaging>pom</packaging></project>")
		} else if r.URL.Path == "/" {
			fmt.Fprint(w, "fetched")
		} else {
			http.NotFound(w, r)
		}
	})}
	listener := must(net.Listen("tcp", "192.0.2.10:80"))
	go func() { _ = web.Serve(listener) }()
	defer web.Close()

	script := fmt.Sprintf(`exec 2>/dev/null; rm -rf repository; install -m 600 %[1]s/key key
		GIT_SSH_COMMAND='ssh -F none -i key -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null' git clone -q root@git.test:%[1]s/repository &&
			git -C repository log --format=%%s
		%[2]s -h db.test -U app -Atc "select 'queried'" postgres
		%[3]s -e 'fetch("http://web.test").then(r => r.text()).then(console.log)'; true`, keys, psql, node)
	// Subtests would leave the thread, and so the network.
	for _, c := range []struct {
		backend run.Backend
		id      int
	}{{run.Bwrap, 0}, {run.OCI, testenv.Nobody}, {run.Landlock, testenv.Nobody}} {
		backendTool(t, c.backend)
		s := newSandbox(t, c.backend, testenv.User{UID: c.id, GID: c.id})
		s.InContainer = c.backend == run.Landlock
		plain := s.Policy.ReadOnly("/etc", keys).WithUnsetEnv("NODE_USE_ENV_PROXY", "JAVA_TOOL_OPTIONS")
		s.Policy = plain.WithAllowHosts("git.test:22", "db.test:5432", "web.test")
		s.expect(s.sh(script), 0, `^cloned\nqueried\nfetched\n$`)
		if c.backend != run.OCI {
			s.write("pom.xml", `<project><modelVersion>4.0.0</modelVersion><artifactId>child</artifactId><packaging>pom</packaging>
				<parent><groupId>a</groupId><artifactId>parent</artifactId><version>1</version><relativePath/></parent>
				<repositories><repository><id>central</id><url>http://web.test/</url></repository></repositories></project>`, 0o644)
			s.write("settings.xml", "<settings/>", 0o644)
			s.expect(s.sh("MAVEN_OPTS=-XX:TieredStopAtLevel=1 "+maven+" -B -gs settings.xml -Dmaven.repo.local=m2 validate"), 0, `Downloaded from central.*BUILD SUCCESS`)
		}
		if c.backend == run.Bwrap {
			s.Policy = plain.WithAllowHosts("other.test")
			s.expect(s.sh(script), 0, `^(warning: refused a connection to (git|db|web).test: [^\n]*\n *hint: [^\n]*\n+){3}$`)
		}
	}
}
