package lang

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomExpression puts any kind of value in any position.
func randomExpression(random *rand.Rand, functions []string, depth int) string {
	if depth == 0 || random.IntN(4) == 0 {
		return pick(random, `"a"`, `""`, `"0"`, `"Inf"`, `"%d%s"`, `"%[9]v"`, "0", "2", "-1.5", "true", "null", "[]", `["a", null]`, "[1, 2]",
			"{}", "{ a = 1 }", "var.unset", "var.nested", `optional("a")`)
	}
	shape := pick(random, "F(@)", "F(@, @)", "F(@, @, @)", "F(@...)", "F(@, @...)", "F()", "[@, @]", "{ (@) = @ }", "(@)[@]", "(@).a", "(@)[*].a",
		"(@ ? @ : @)", "(@ % @)", "(@ / @)", "(@ < @)", "(@ == @)", "(@ && @)", "(!@)", "(-@)", `"x${@}"`, `"%{for x in @}${x}%{endfor}"`,
		"[for k, v in @ : v if @]", "{ for k, v in @ : v => @... }")
	parts := strings.Split(strings.Replace(shape, "F", pick(random, functions...), 1), "@")
	text := parts[0]
	for _, part := range parts[1:] {
		text += randomExpression(random, functions, depth-1) + part
	}
	return text
}

func TestNoExpressionPanicsOrVanishes(t *testing.T) {
	random, functions := rand.New(rand.NewPCG(5, 6)), slices.Sorted(maps.Keys(newBuiltins()))
	for range 2000 {
		text := `variable "unset" { default = null }
variable "nested" { default = { a = [{ a = "b" }] } }
` + strings.Replace(pick(random, "deny = @", "deny = [@]", "env = @", "env = { A = @ }", "baseline = @", "limits { memory = @ }"),
			"@", randomExpression(random, functions, 2), 1)
		func() {
			defer func() {
				if thrown := recover(); thrown != nil {
					t.Errorf("%s\npanics: %v", text, thrown)
				}
			}()
			_, err := loadText("policy.hcl", text)
			if err != nil && (strings.Contains(err.Error(), "panic") || strings.Contains(err.Error(), "cannot be worked out")) {
				t.Errorf("%.500v", err)
			}
		}()
	}
}
