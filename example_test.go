package cordonc_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func ExampleLoad() {
	source := cordonc.Source{Files: []string{"golden/cases/deny.cordon.hcl"}}
	loaded, err := cordonc.Load(source, host.Reference(host.Linux, host.AMD64))
	if err != nil {
		log.Fatal(err)
	}
	resolved, problems := loaded.Resolve(nil, policy.SearchAll)
	if err := problems.Err(); err != nil {
		log.Fatal(err)
	}
	for _, query := range []policy.Query{policy.Write("main.go"), policy.Read("config/secrets/token")} {
		decision := resolved.Decide(query)
		fmt.Printf("%s: %s (%s)\n", decision.Verdict, decision.Reason, decision.By[0].Brief())
	}
	// Output:
	// allow: /project is writable (deny.cordon.hcl:1)
	// deny: deny has config/secrets (deny.cordon.hcl:2)
}

func ExampleCheck() {
	built := policy.New().Tmpfs("/tmp").StartIn("/srv")
	findings, err := cordonc.Check(context.Background(), cordonc.Source{Policies: []policy.Policy{built}})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range findings {
		fmt.Println(finding.Level, finding.Code)
	}
	// Output: error working-dir-inaccessible
}

func ExampleBuild() {
	built := policy.New().ReadOnly("/srv/site").ReadWrite("/srv/site/uploads")
	output, err := cordonc.Build(context.Background(), cordonc.Source{Policies: []policy.Policy{built}},
		cordonc.BuildOptions{Target: compile.Bwrap, Host: cordonc.HostOptions{Portable: true}})
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(string(output.Bytes)) {
		if strings.Contains(line, "bind /srv") {
			fmt.Print(strings.TrimLeft(line, " "))
		}
	}
	// Output:
	// --ro-bind /srv/site /srv/site \
	// --bind /srv/site/uploads /srv/site/uploads \
}
