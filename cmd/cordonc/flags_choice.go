package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	choices []string
}

// addChoice adds such a flag. The present value is its default.
func addChoice[T ~string](cmd *cobra.Command, value *T, name, usage string, choices ...T) {
	c := choice[T]{value: value}
	for _, word := range choices {
		c.choices = append(c.choices, string(word))
	}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(c.choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.choices, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return "NAME" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.choices, word) {
		return fmt.Errorf("the choices are %s", strings.Join(c.choices, ", "))
	}
	*c.value = T(word)
	return nil
}
