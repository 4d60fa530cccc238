package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	opametrics "github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/cordonc/cordonc/diag"
)

// timeUsed is how much of its budget each set has used on a policy, by the names of the rule and the set.
type timeUsed struct {
	bySet map[[2]string]time.Duration
	total time.Duration
}

// activeRule is a rule that is not switched off.
type activeRule struct {
	*Rule
	applies need
}

// evaluate runs each chosen rule that applies to the input.
func (l *Linter) evaluate(ctx context.Context, facts *input, places *places, subject Subject, used *timeUsed, chosen func(*Rule) bool) (findings diag.List, err error) {
	var wholePolicy diag.Range
	if len(subject.Files) > 0 {
		wholePolicy.File = subject.Files[0]
	}
	input := termsOf(facts)
	for _, rule := range l.active {
		if !rule.applies(input.facts) || !chosen(rule.Rule) {
			continue
		}
		for _, set := range rule.Sets {
			if used.total > totalTimeBudget {
				return nil, rule.broken(rule.at, fmt.Errorf("the rules before it used up their joint budget of %s", totalTimeBudget))
			}
			key := [2]string{rule.Name, set}
			taken := used.bySet[key]
			results, err := rule.results(ctx, set, input, len(places.ranges), &taken)
			used.total += taken - used.bySet[key]
			used.bySet[key] = taken
			if err != nil {
				return nil, err
			}
			for _, result := range results {
				finding, err := rule.finding(result, places, wholePolicy)
				if err != nil {
					return nil, rule.broken(rule.at, fmt.Errorf("%s contains %w", set, err))
				}
				finding.Level = cmp.Or(l.levels[rule.Name], levelOf(set))
				findings.Add(finding)
			}
		}
	}
	return findings, nil
}

func (r *Rule) broken(at diag.Range, err error) error {
	return &SetupError{diag.List{diag.Errorf(at, "the rule %s failed: %v", r.Name, err)}}
}

// results returns the members of one of the rule's sets.
func (r *Rule) results(ctx context.Context, set string, input *terms, entries int, used *time.Duration) ([]*ast.Term, error) {
	program, err := r.compiled()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	path := ast.Ref{ast.DefaultRootDocument}
	for _, name := range r.Package {
		path = append(path, ast.StringTerm(name))
	}
	query := program.query(append(path, ast.StringTerm(set))).WithInput(input.input(program.reads))
	var value *ast.Term
	if r.isBuiltin() {
		value, err = valueOf(ctx, query)
	} else {
		value, err = limitedValueOf(ctx, query, entries, used)
	}

	if fault, placed := errors.AsType[*topdown.Error](err); placed {
		return nil, r.broken(cmp.Or(program.place(fault.Location), r.at), errors.New(fault.Message))
	} else if err != nil {
		return nil, cmp.Or(ctx.Err(), r.broken(r.at, err))
	} else if value == nil {
		return nil, nil
	}
	if members, isSet := value.Value.(ast.Set); isSet {
		return members.Slice(), nil
	}
	return nil, r.broken(r.at, fmt.Errorf("%s is of type %s, not a set: write \"%[1]s contains msg if { ... }\"", set, ast.ValueName(value.Value)))
}

const resultVar = ast.Var("result")

// query asks for the document at a path.
func (p *program) query(path ast.Ref) *topdown.Query {
	return topdown.NewQuery(ast.NewBody(ast.Equality.Expr(ast.NewTerm(path), ast.NewTerm(resultVar)))).
		WithCompiler(p.compiler).WithMetrics(opametrics.NoOp()).WithStrictBuiltinErrors(true)
}

// valueOf returns nil if the document is not defined.
func valueOf(ctx context.Context, query *topdown.Query) (value *ast.Term, err error) {
	err = query.Iter(ctx, func(bound topdown.QueryResult) error {
		value = bound[resultVar]
		return nil
	})
	return value, err
}

// limitedValueOf is [valueOf] for a team's Rego, within the budget.
func limitedValueOf(ctx context.Context, query *topdown.Query, entries int, used *time.Duration) (*ast.Term, error) {
	// There are no data documents, but a rule may look for one.
	store, stop := inmem.New(), topdown.NewCancel()
	defer stop.Cancel()
	query.WithCancel(stop).WithStore(store).WithTransaction(storage.NewTransactionOrDie(ctx, store))
	var value *ast.Term
	if err := withinBudget(ctx, entries, used, func() (err error) {
		value, err = valueOf(context.WithValue(ctx, budgeted{}, true), query)
		return err
	}); err != nil {
		return nil, err // The query may still be running.
	}
	return value, nil
}
