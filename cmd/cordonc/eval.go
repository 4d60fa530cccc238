package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/internal/guard/elixir"
	"github.com/cordonc/cordonc/internal/guard/javascript"
	"github.com/cordonc/cordonc/internal/guard/serve"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// evaluation is one use of eval.
type evaluation struct {
	ctx                              context.Context
	loaded                           *cordonc.Loaded
	scripts                          []scriptFile
	argv                             []string
	language                         policy.Language
	call, args, listen               string
	persistent, printValue, atomKeys bool
	options                          guard.Options
}

// scriptFile is a script on the command line. It is read once the policy is resolved, which says where a link may lead.
type scriptFile struct{ name, path string }

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval POLICY... SCRIPT [--print | --call NAME [--args JSON]] [-- ARG...]",
		Short: "Run untrusted Elixir or JavaScript under an allowlist",
		Long: `Eval runs a script (.ex, .exs, .js or .cjs) under the policy's code block,
inside the sandbox of the same policy. It shows only what the script prints, unless
--print asks for the value of its last expression, or --call for a function's.

The exit status is 0, or the one that the script asks for, or:

  1     the guard refused the script, or the script raised an error
  124   wall_time ended the script
  125   cordonc failed, or refused the policy
  137   another limit ended the script`,
		Example: `  cordonc eval policy.hcl script.js --print
  cordonc eval policy.hcl script.exs --call Math.add --args '[1, 2]'
  cordonc eval policy.hcl --persistent < requests.jsonl
  cordonc eval policy.hcl --listen 127.0.0.1:8080 bots/*.js`,
		Annotations: map[string]string{passesStatus: "true"},
	}
	var e evaluation
	own := cmd.Flags()
	own.BoolVar(&e.printValue, "print", false, "print the script's last value as JSON; what the script prints goes to stderr")
	own.BoolVar(&e.atomKeys, "atom-keys", false, "give Elixir the keys of JSON objects as atoms, in --args and in every request")
	own.StringVar(&e.call, "call", "", "call the function `NAME` and print its result as JSON; what the script prints goes to stderr")
	own.StringVar(&e.args, "args", "", "the arguments of --call, as a `JSON` array")
	own.BoolVar(&e.persistent, "persistent", false, "keep a warm worker, and answer each line of JSON on stdin")
	own.StringVar(&e.listen, "listen", "", "serve each script over HTTP, at /NAME on a loopback `ADDRESS`")
	addChoice(cmd, &e.language, "language", "the language, for --persistent with two code blocks", policy.Elixir, policy.JavaScript)
	addBackendFlag(cmd, &e.options.Backend)
	addRunGapFlag(cmd, &e.options.AcceptGaps)
	withoutFileCompletion(cmd, "call", "args", "listen")
	for _, pair := range [][]string{{"persistent", "listen"}, {"persistent", "call"}, {"listen", "args"}, {"print", "persistent"}, {"print", "listen"}} {
		markExclusive(cmd, pair...)
	}
	flags := addPolicyFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e.ctx, e.options.Warn = cmd.Context(), func(d diag.Diagnostic) { report(diag.List{d}) }
		args, e.argv = splitCommand(cmd, args)
		if err := e.checkUsage(args); err != nil {
			return err
		}
		err := e.load(flags, args)
		switch {
		case err != nil:
		case e.listen != "":
			err = e.serveBots()
		default:
			err = e.evaluate()
		}
		if _, reported := errors.AsType[exitStatus](err); reported || err == nil {
			return err
		}
		report(run.Explain(err))
		return exitStatus(run.Status(err))
	}
	return cmd
}

func languageOf(name string) policy.Language {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".ex", ".exs":
		return policy.Elixir
	case ".js", ".cjs":
		return policy.JavaScript
	}
	return ""
}

func withoutScripts(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return languageOf(name) != "" })
}

// checkUsage finds the mistakes that the command line alone shows.
func (e *evaluation) checkUsage(names []string) error {
	switch scripts := len(names) - len(withoutScripts(names)); {
	case scripts == 0 && !e.persistent:
		return errors.New("name a script that ends in .ex, .exs, .js or .cjs, as in: cordonc eval policy.hcl script.js")
	case scripts > 1 && e.listen == "":
		return errors.New("name one script; only --listen takes several")
	case e.args != "" && e.call == "":
		return errors.New("--args needs --call")
	case e.atomKeys && e.call == "" && !e.persistent:
		return errors.New("--atom-keys needs --call or --persistent")
	case e.listen != "" && !serve.IsLoopback(e.listen):
		return errors.New("--listen takes a loopback address, such as 127.0.0.1:8080; to serve others, put a proxy in front")
	case e.args != "":
		return guard.CheckArgs(json.RawMessage(e.args))
	}
	return nil
}

func (e *evaluation) load(flags *policyFlags, names []string) error {
	for _, name := range names {
		if languageOf(name) != "" {
			path, err := guard.ScriptPath(name)
			if err != nil {
				return err
			}
			e.scripts = append(e.scripts, scriptFile{name, path})
		}
	}
	source, err := flags.source(withoutScripts(names))
	if err == nil {
		source, err = source.Accepting(gapname.Run, e.options.AcceptGaps)
	}
	if err != nil {
		return err
	}
	machine, err := host.Local()
	if err == nil {
		e.loaded, err = cordonc.Load(source, machine)
	}
	return err
}

// open starts a guard and reads its script. Without a file, that is the zero Script.
func (e *evaluation) open(file scriptFile, bot string) (g *guard.Guard, script guard.Script, err error) {
	if g, err = e.start(file, bot); err == nil && file.name != "" {
		if script, err = g.ReadScript(file.name); err != nil {
			g.Close()
		}
	}
	return g, script, err
}

func (e *evaluation) start(script scriptFile, bot string) (*guard.Guard, error) {
	options, language := e.options, e.language
	if script.name != "" {
		if language = languageOf(script.name); e.language != "" && e.language != language {
			return nil, fmt.Errorf("%s is not %s", script.name, e.language)
		}
		dir := filepath.Dir(script.path)
		options.Protect = []string{script.path, filepath.Join(dir, remote.LockFile), filepath.Join(dir, remote.ModulesDir)}
	} else if blocks := enforce.Languages(e.loaded.Policy.Select(policy.Condition{Platform: e.loaded.Host.OS}).Code); len(blocks) == 1 {
		language = cmp.Or(language, blocks[0])
	}
	switch {
	case language == policy.JavaScript:
		return guard.Open(e.ctx, e.loaded, javascript.Language{Bot: bot, Argv: e.argv}, options)
	case language == "":
		return nil, errors.New("the policy does not have exactly one code block, so name a script or pass --language")
	case len(e.argv) > 0:
		return nil, errors.New("a script in Elixir takes its arguments through --call and --args")
	}
	return guard.Open(e.ctx, e.loaded, elixir.Language{}, options)
}

func (e *evaluation) evaluate() error {
	g, script, err := e.open(append(e.scripts, scriptFile{})[0], "")
	if err != nil {
		return err
	}
	defer g.Close()
	if e.persistent {
		return serve.Lines(g, script, e.atomKeys, os.Stdin, os.Stdout)
	}
	request := guard.Request{Script: script, Call: e.call, AtomKeys: e.atomKeys, Discard: true, Strict: true, Stdout: os.Stdout, Stderr: os.Stderr}
	if e.call != "" || e.printValue {
		request.Discard, request.Stdout, request.Args = false, os.Stderr, json.RawMessage(cmp.Or(e.args, "[]"))
	}
	result, err := g.Eval(request)
	switch {
	case err != nil:
		return err
	case result.Failure != nil:
		if result.Failure.Cause != guard.Exited {
			report(diag.List{result.Failure.Diagnostic})
		}
		return exitStatus(result.Failure.Status)
	case !request.Discard:
		return printResult(string(result.Value) + "\n")
	}
	return nil
}

func (e *evaluation) serveBots() error {
	bots := serve.Bots{ByName: map[string]serve.Bot{}, Output: os.Stdout, Report: report}
	names, err := serve.BotNames(lists.Map(e.scripts, func(script scriptFile) string { return script.path }))
	if err != nil {
		return err
	}
	for i, script := range e.scripts {
		name := names[i]
		if e.call == "" && languageOf(script.name) == policy.Elixir {
			return errors.New("name the handler of a script in Elixir: --call Bot.handle")
		}
		g, source, err := e.open(script, name)
		if err != nil {
			return err
		}
		defer g.Close()
		bots.ByName[name] = serve.Bot{Guard: g, Script: source, Handler: cmp.Or(e.call, "handle"), AtomKeys: e.atomKeys}
	}
	listener, err := net.Listen("tcp", e.listen)
	if err != nil {
		return err
	}
	for _, name := range names {
		fmt.Fprintf(os.Stderr, "serving http://%s/%s\n", listener.Addr(), escape.Printable(name))
	}
	return (&http.Server{Handler: bots, ReadTimeout: time.Minute}).Serve(listener)
}
