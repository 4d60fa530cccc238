package render

import (
	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/policy"
)

type change struct {
	Direction policy.Direction `json:"direction"`
	Field     string           `json:"field"`
	Message   string           `json:"message"`
	Witness   witness          `json:"witness,omitzero"`
	Old       diag.Range       `json:"old,omitzero"`
	New       diag.Range       `json:"new,omitzero"`
	More      int              `json:"more,omitzero"`
	Undecided bool             `json:"undecided,omitzero"`
	Platform  host.OS          `json:"platform,omitzero"`
	Programs  []string         `json:"programs,omitzero"`
	Launch    string           `json:"launch,omitzero"`
}

type witness struct {
	Action  policy.Action `json:"action"`
	Subject string        `json:"subject"`
}

type comparison struct {
	File    string             `json:"file"`
	Former  string             `json:"former,omitzero"`
	Status  cordonc.FileStatus `json:"fate"`
	Wider   bool               `json:"wider"`
	Changes []change           `json:"changes"`
}

// DiffJSON gives every policy that was compared, changed or not.
func DiffJSON(comparisons []cordonc.Comparison) ([]byte, error) {
	policies := make([]comparison, len(comparisons))
	for i, compared := range comparisons {
		policies[i] = comparison{compared.File, compared.Former, compared.Status, compared.Changes.Wider(), make([]change, len(compared.Changes))}
		for j, c := range compared.Changes {
			policies[i].Changes[j] = change{
				c.Direction, string(c.Field), c.Message, witness{c.Witness.Action, c.Witness.Subject.Text},
				c.Before, c.After, c.More, c.Undecided, c.Platform, c.Programs, c.Launch,
			}
		}
	}
	return jsonfmt.Indented(struct {
		Wider    bool         `json:"wider"`
		Policies []comparison `json:"policies"`
	}{Wider(comparisons), policies})
}
